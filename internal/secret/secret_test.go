package secret_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"math/big"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/crypto/ssh"

	"plumb.vmware/internal/secret"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	encode = base64.StdEncoding.EncodeToString
	ecKey  = must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
)

func TestKeysInEveryForm(t *testing.T) {
	edKey := ed25519.NewKeyFromSeed([]byte(rand.Text() + "padded"))
	encrypted := "\x30\x81\xec\x30\x57\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x05\x0d" + rand.Text() + rand.Text()
	for _, block := range []*pem.Block{
		{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 1024)))},
		{Type: "EC PRIVATE KEY", Bytes: must(x509.MarshalECPrivateKey(ecKey))},
		{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(ecKey))},
		{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(edKey))},
		{Type: "ENCRYPTED PRIVATE KEY", Bytes: []byte(encrypted)},
		must(ssh.MarshalPrivateKey(edKey, "")),
	} {
		whole := strings.TrimSpace(string(pem.EncodeToMemory(block)))
		lines := strings.Split(whole, "\n")
		body := strings.Join(lines[1:len(lines)-1], "\n")
		for _, form := range []string{
			whole, strings.ReplaceAll(whole, "\n", "\r\n"), strings.ReplaceAll(whole, "\n", " "),
			strings.ReplaceAll(whole, "\n", ""), strings.ReplaceAll(whole, "\n", `\n`), url.QueryEscape(whole),
			body, strings.ReplaceAll(body, "\n", " "), strings.ReplaceAll(body, "\n", `\n`), encode(block.Bytes),
			encode([]byte(whole)),
		} {
			assert.True(t, secret.HasKey(form), form)
			for _, hide := range []func(string) string{secret.Hide, secret.HideInMessage, secret.HideInName} {
				assert.Equal(t, `open "(hidden secret)": no`, hide(`open "`+form+`": no`), form)
			}
		}
		assert.Equal(t, "a (hidden secret)", secret.Hide("a "+whole[:60]), "a key that is cut off")
	}
	putty := "PuTTY-User-Key-File-3: ssh-rsa\nEncryption: none\nPrivate-Lines: 1\nAAAA\nPrivate-MAC: 0af3"
	assert.Equal(t, "(hidden secret)\nend", secret.Hide(putty+"\nend"))
}

func TestWhatIsNoSecret(t *testing.T) {
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	certificate := must(x509.CreateCertificate(rand.Reader, template, template, ecKey.Public(), ecKey))
	for _, text := range []string{
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})),
		string(ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(ecKey.Public())))),
		"brokerPublicKey=" + encode(must(x509.MarshalPKIXPublicKey(ecKey.Public()))),
		"Begin with the private key in the safe", "Password policy: see the wiki", "Tokens: 3", "password:",
		"PasswordAuthentication=no", "bypass=1 design=2 key=value monkey=3", "Owner:bob@example.com",
		"https://wiki.example.com:8443/a?page=1, or ask bob@example.com", "ssh://git@example.com/a",
		"http://[::1]:80/ bob@example.com", "http://example.com/a bob@example.com",
		"architecture='X86' bitness='64'", "[datastore1] web/web.vmdk", `password: "(hidden)" # changed`,
	} {
		assert.Equal(t, text, secret.Hide(text))
	}
}

func TestCredentialsInFreeText(t *testing.T) {
	script := encode([]byte("#!/bin/sh\nexport DB_PASSWORD=hunter2\nrun\n"))
	for text, want := range map[string]string{
		"user=a;password=b;c d\r\nnext":           "user=a;password=#\r\nnext",
		"pool=a;agent.privateKey=b":               "pool=a;agent.privateKey=#",
		"DB_PASS = b":                             "DB_PASS = #",
		"--api-key=b":                             "--api-key=#",
		"password_hash=b":                         "password_hash=#",
		"Root password: b\nOwner: me":             "Root password: #\nOwner: me",
		`{"adminPwd": "b"}`:                       `{"adminPwd": #`,
		"token: |\n  b\n  c\nnext: 1":             "token: #\nnext: 1",
		"see smb://a:b@host/c now":                "see smb://#@host/c now",
		"https://a@corp:b/#@ c@host/d":            "https://#@host/d",
		"https://a:b c@host/d":                    "https://#@host/d",
		"https://0123456789abcdefgh@host/d":       "https://#@host/d",
		"https://host/a?v=1&sig=b":                "https://host/a?v=1&sig=#",
		"https://host/a?key=b":                    "https://host/a?key=#",
		"https://a:8/b and https://c:d@host/e ok": "https://a:8/b and https://#@host/e ok",
		script: "#",
	} {
		hidden := secret.Hide(text)
		assert.Equal(t, want, strings.ReplaceAll(hidden, secret.Part, "#"))
		assert.Equal(t, hidden, secret.Hide(hidden), "hiding twice changes nothing")
	}
}

func TestCredentialsInMessages(t *testing.T) {
	for text, want := range map[string]string{
		"password: is required":                  "password: is required",
		`no VM "token=b c" here`:                 `no VM "token=# c" here`,
		"no VM " + strconv.Quote(`pwd="b c" d`):  `no VM "pwd=# d"`,
		"open ftp://b@host/a?c=d&e: no file":     "open ftp://#@host/a?#: no file",
		"open root:b@host/a.ova: no file":        "open root:#@host/a.ova: no file",
		`log in as "ops@vsphere.local" at a:443`: `log in as "ops@vsphere.local" at a:443`,
	} {
		assert.Equal(t, want, strings.ReplaceAll(secret.HideInMessage(text), secret.Part, "#"))
	}
}

func TestAStandInIsKnownAgain(t *testing.T) {
	const notes = "web\npassword=hunter2"
	stored := secret.Stored(notes)
	assert.NotContains(t, stored, "hunter2")
	assert.True(t, secret.Same(stored, notes))
	assert.False(t, secret.Same(stored, "web\npassword=hunter3"))
	assert.False(t, secret.Same(stored, secret.Hide(notes)))
	assert.True(t, secret.In(stored))
	assert.Equal(t, secret.Hide(notes), secret.Hide(stored))
	assert.Equal(t, stored, secret.Stored(stored))
	assert.Equal(t, "web", secret.Stored("web"))
}
