package capture

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/vmware/govmomi/vim25/soap"
)

// settings are the VMWARE_* variables, which mean here what they mean to the modules.
type settings struct {
	address        string // host:port
	user, password string
	proxy          *url.URL // nil leaves the choice to HTTPS_PROXY
	validate       bool
	roots          *x509.CertPool
	thumbprint     []byte
}

func readSettings(getenv func(string) string) (s settings, err error) {
	for _, name := range []string{"VMWARE_HOST", "VMWARE_USER", "VMWARE_PASSWORD"} {
		if getenv(name) == "" {
			return s, fmt.Errorf("%s is not set. Set VMWARE_HOST, VMWARE_USER and VMWARE_PASSWORD", name)
		}
	}
	s.user, s.password = getenv("VMWARE_USER"), getenv("VMWARE_PASSWORD")
	s.address, err = readAddress(getenv, "VMWARE_HOST", "VMWARE_PORT", "443")
	if err != nil {
		return s, err
	}
	if getenv("VMWARE_PROXY_HOST") != "" {
		s.proxy = &url.URL{Scheme: "http"}
		s.proxy.Host, err = readAddress(getenv, "VMWARE_PROXY_HOST", "VMWARE_PROXY_PORT", "80")
		if err != nil {
			return s, err
		}
	}
	return s, s.readTrust(getenv)
}

// readAddress takes a host as typed, or as pasted from a browser.
func readAddress(getenv func(string) string, hostVariable, portVariable, usualPort string) (string, error) {
	host, port, ownPort := strings.TrimSpace(getenv(hostVariable)), strings.TrimSpace(getenv(portVariable)), ""
	if _, err := netip.ParseAddr(host); err != nil {
		if !strings.Contains(host, "://") {
			host = "https://" + host
		}
		parsed, err := url.Parse(host)
		if err != nil || parsed.Hostname() == "" || parsed.User != nil { // the text may hold a password
			return "", fmt.Errorf("%s must be a host name or an address, with no account in it", hostVariable)
		}
		host, ownPort = strings.ToLower(parsed.Hostname()), parsed.Port()
	}
	if port != "" && ownPort != "" && port != ownPort {
		return "", fmt.Errorf("%s differs from the port in %s: give it once", portVariable, hostVariable)
	}
	port = cmp.Or(port, ownPort, usualPort)
	if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
		return "", fmt.Errorf("%s must be a number from 1 to 65535, not %q", portVariable, port)
	}
	return net.JoinHostPort(host, port), nil
}

func (s *settings) readTrust(getenv func(string) string) error {
	switch strings.ToLower(strings.TrimSpace(getenv("VMWARE_VALIDATE_CERTS"))) {
	case "", "true", "yes", "on", "1", "y", "t":
		s.validate = true
	case "false", "no", "off", "0", "n", "f":
	default:
		return errors.New("VMWARE_VALIDATE_CERTS must be true or false")
	}
	if text := getenv("VMWARE_THUMBPRINT"); text != "" {
		_, digits, _ := strings.Cut(text, "=") // as openssl prints it
		pairs := strings.Fields(strings.ReplaceAll(cmp.Or(digits, text), ":", " "))
		digest, err := hex.DecodeString(strings.Join(pairs, ""))
		if err != nil || len(digest) != sha1.Size && len(digest) != sha256.Size {
			return errors.New("VMWARE_THUMBPRINT must be the SHA-256 or SHA-1 digest of the certificate, in hex")
		}
		s.thumbprint = digest
	}
	name := getenv("VMWARE_CA_FILE")
	if name == "" {
		return nil
	}
	if below, ok := strings.CutPrefix(name, "~/"); ok {
		name = filepath.Join(getenv("HOME"), below)
	}
	bundle, err := os.ReadFile(name)
	if err != nil {
		return fmt.Errorf("VMWARE_CA_FILE: %w", err)
	}
	s.roots = x509.NewCertPool()
	if !s.roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(bundle), "\ufeff"))) {
		return fmt.Errorf("VMWARE_CA_FILE: %s holds no PEM certificate", name)
	}
	return nil
}

// verify checks the server's certificate. A thumbprint stands in for the CA, and holds even without validation.
func (s *settings) verify(state tls.ConnectionState) error {
	leaf := state.PeerCertificates[0]
	wayOut := fmt.Sprintf("having checked it on the server, set VMWARE_THUMBPRINT=%s", soap.ThumbprintSHA256(leaf))
	if s.thumbprint != nil {
		long, short := sha256.Sum256(leaf.Raw), sha1.Sum(leaf.Raw)
		if slices.Equal(s.thumbprint, long[:]) || slices.Equal(s.thumbprint, short[:]) {
			return nil
		}
		return fmt.Errorf("its certificate does not match VMWARE_THUMBPRINT. If it was replaced: %s", wayOut)
	}
	if !s.validate {
		return nil
	}
	options := x509.VerifyOptions{Roots: s.roots, Intermediates: x509.NewCertPool()}
	options.DNSName, _, _ = net.SplitHostPort(s.address)
	for _, cert := range state.PeerCertificates[1:] {
		options.Intermediates.AddCert(cert)
	}
	if _, err := leaf.Verify(options); err != nil {
		return fmt.Errorf("its certificate is not trusted (%w). Give its CA in VMWARE_CA_FILE or, %s", err, wayOut)
	}
	return nil
}
