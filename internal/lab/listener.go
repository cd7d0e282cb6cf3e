package lab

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
)

func (l *Lab) listen() error {
	cert, err := selfSigned()
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(l.ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	l.cert, l.addr = cert.Leaf, listener.Addr().(*net.TCPAddr)
	l.env["VMWARE_HOST"] = l.addr.IP.String()
	l.env["VMWARE_PORT"] = strconv.Itoa(l.addr.Port)
	l.env["VMWARE_VALIDATE_CERTS"] = "false"

	mux := http.NewServeMux()
	for pattern, serve := range routes {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { serve(l, w, r) })
	}
	// Clients that reject the certificate are routine in tests, so the server logs nothing.
	l.server = &http.Server{Handler: mux, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	secure := tls.NewListener(listener, &tls.Config{
		Certificates: []tls.Certificate{cert}, MinVersion: tls.VersionTLS12,
		CurvePreferences: []tls.CurveID{tls.X25519, tls.CurveP256}, SessionTicketsDisabled: true, // a cheaper handshake
	})
	go func() { _ = l.server.Serve(secure) }()
	l.cleanups = append(l.cleanups, func() { _ = l.server.Close() })
	return nil
}

func (l *Lab) newAdminClient() *vim25.Client {
	u := &url.URL{Scheme: "https", Host: l.addr.String(), Path: vim25.Path}
	client := soap.NewClient(u, true)
	client.Namespace, client.Version = "urn:"+vim25.Namespace, apiVersion
	client.DefaultTransport().Proxy = nil
	client.Jar.SetCookies(u, []*http.Cookie{{Name: soap.SessionCookieName, Value: adminSession, Path: "/"}})
	l.cleanups = append(l.cleanups, client.CloseIdleConnections)
	return &vim25.Client{Client: client, RoundTripper: client, ServiceContent: clone(l.content)}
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
