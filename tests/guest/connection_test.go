package guest

import (
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/tests/rig"
)

func golden(options string) string { return `{name: golden, ` + options + `}` }

func TestUntrustedCertificateShowsItsThumbprint(t *testing.T) {
	r := vCenter(t)
	thumbprint := soap.ThumbprintSHA256(r.Lab.Certificate())
	result := r.Refused(guest, golden(`validate_certs: true`), "not trusted", `thumbprint: "`+thumbprint+`"`)
	require.Empty(t, result.Requests)
	for _, spelling := range []string{thumbprint, strings.ToLower(strings.ReplaceAll(thumbprint, ":", "")),
		soap.ThumbprintSHA1(r.Lab.Certificate())} {
		r.Unchanged(guest, golden(`validate_certs: true, thumbprint: "`+spelling+`"`))
	}
}

func caFile(r *rig.Rig) string {
	path := filepath.Join(r.T.TempDir(), "ca.pem")
	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.Lab.Certificate().Raw})
	require.NoError(r.T, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "\n", "\r\n")), 0o600))
	return path
}

var wrongThumbprint = `thumbprint: "` + strings.Repeat("ab", 32) + `", `

func TestThumbprintIsATruePin(t *testing.T) {
	r := vCenter(t)
	trusted := `validate_certs: true, ca_file: "` + caFile(r) + `"`
	r.Unchanged(guest, golden(trusted))
	for _, trust := range []string{trusted, `validate_certs: false`} {
		require.Empty(t, r.Refused(guest, golden(wrongThumbprint+trust), "does not match the thumbprint").Requests)
	}
	r.Refused(guest, golden(`thumbprint: abc`), "thumbprint", "64 or 40")
	r.Refused(guest, golden(`ca_file: /nonexistent/ca.pem`), "ca_file", "no such file")
}

func TestProxyCarriesTheAPIAndThePinHolds(t *testing.T) {
	r := vCenter(t)
	var tunnels atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		tunnels.Add(1)
		server := must(net.Dial("tcp", request.Host))
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(server, client); _ = server.Close() }()
		_, _ = io.Copy(client, server)
	}))
	defer proxy.Close()
	through := `proxy_host: 127.0.0.1, proxy_port: ` + must(url.Parse(proxy.URL)).Port()
	r.Unchanged(guest, golden(through))
	require.EqualValues(t, 2, tunnels.Load())
	r.Refused(guest, golden(wrongThumbprint+through), "does not match the thumbprint")
}

func TestWrongPasswordIsTriedOnceAndNotShown(t *testing.T) {
	rig.OnEach(t, func(t *testing.T, r *rig.Rig) {
		result := r.Refused(guest, web(cloned+`password: hunter2hunter2`), "rejected the password")
		require.Len(t, rig.Sent[types.Login](result), 1)
		require.NotContains(t, result.Text, "hunter2")
	})
}

func TestUnreachableHost(t *testing.T) {
	r := vCenter(t)
	closed := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(closed.Addr().String())
	require.NoError(t, closed.Close())
	r.Refused(guest, golden(`port: `+port), "connect to 127.0.0.1:"+port, "refused", "Check hostname")
}

func TestHostnameAsPasted(t *testing.T) {
	r := vCenter(t)
	port := r.Env["VMWARE_PORT"]
	delete(r.Env, "VMWARE_PORT")
	for _, hostname := range []string{"https://127.0.0.1:" + port + "/", " 127.0.0.1:" + port + " ",
		"HTTPS://127.0.0.1:" + port + "/sdk"} {
		r.Unchanged(guest, golden(`hostname: "`+hostname+`"`))
	}
	require.NotContains(t, r.Refused(guest, golden(`hostname: "https://me:hunter2@127.0.0.1"`), "hostname").Text,
		"hunter2")
}
