package kernel

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"

	"plumb.vmware/internal/lab/vim"
)

func (l *Lab) listen() error {
	cert, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(l.Ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	l.cert, l.Addr = cert.Leaf, listener.Addr().(*net.TCPAddr)
	l.env["VMWARE_HOST"] = l.Addr.IP.String()
	l.env["VMWARE_PORT"] = strconv.Itoa(l.Addr.Port)
	l.env["VMWARE_VALIDATE_CERTS"] = "false"

	// Clients that reject the certificate are routine in tests, so the server logs nothing.
	server := &http.Server{
		Handler: l.table.routes, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
	}
	secure := tls.NewListener(listener, &tls.Config{
		Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12,
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}, SessionTicketsDisabled: true, // a cheaper handshake
	})
	go func() { _ = server.Serve(secure) }()
	l.cleanups = append(l.cleanups, func() { _ = server.Close() })
	return nil
}

func (l *Lab) newAdminClient() *vim25.Client {
	u := &url.URL{Scheme: "https", Host: l.Addr.String(), Path: vim25.Path}
	client := soap.NewClient(u, true)
	client.Namespace, client.Version = "urn:"+vim25.Namespace, l.Version.API
	client.DefaultTransport().Proxy = nil
	client.Jar.SetCookies(u, []*http.Cookie{{Name: soap.SessionCookieName, Value: adminSession, Path: "/"}})
	l.cleanups = append(l.cleanups, client.CloseIdleConnections)
	return &vim25.Client{Client: client, RoundTripper: client, ServiceContent: vim.Clone(l.Content)}
}

func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "plumb-lab"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(1, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return tls.Certificate{}, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
