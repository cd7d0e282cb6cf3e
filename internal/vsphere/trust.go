package vsphere

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"

	"github.com/vmware/govmomi/vim25/soap"

	"plumb.vmware/internal/site"
)

// Trust says how a server's certificate is checked.
type Trust struct {
	Validate bool
	CAFile   string
	// Thumbprint stands in for the CA check, and holds even without Validate.
	Thumbprint site.Thumbprint
}

// certificateError is never worth a second try.
type certificateError struct{ error }

// tlsConfig does its own checking: govmomi's thumbprint is only a fallback, and is skipped behind a proxy.
func (t Trust) tlsConfig(host string) (*tls.Config, error) {
	var roots *x509.CertPool
	if t.CAFile != "" {
		bundle, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		roots = x509.NewCertPool()
		if !roots.AppendCertsFromPEM(bytes.TrimPrefix(bundle, []byte("\ufeff"))) {
			return nil, fmt.Errorf("ca_file: %s holds no PEM certificate. Give a file with BEGIN CERTIFICATE blocks",
				t.CAFile)
		}
	}
	return &tls.Config{
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			return t.verify(host, roots, state.PeerCertificates)
		},
	}, nil
}

func (t Trust) verify(host string, roots *x509.CertPool, chain []*x509.Certificate) error {
	shown := soap.ThumbprintSHA256(chain[0])
	if len(t.Thumbprint) > 0 {
		if t.Thumbprint.Matches(chain[0].Raw) {
			return nil
		}
		return certificateError{fmt.Errorf("its certificate does not match the thumbprint given. "+
			"If you know that it was replaced, set thumbprint: %q", shown)}
	}
	if !t.Validate {
		return nil
	}
	intermediates := x509.NewCertPool()
	for _, cert := range chain[1:] {
		intermediates.AddCert(cert)
	}
	_, err := chain[0].Verify(x509.VerifyOptions{DNSName: host, Roots: roots, Intermediates: intermediates})
	if err != nil {
		return certificateError{fmt.Errorf("its certificate is not trusted (%w). Give its CA in ca_file or, "+
			"having checked it on the server, set thumbprint: %q", err, shown)}
	}
	return nil
}
