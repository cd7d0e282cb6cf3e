package modules

import (
	"cmp"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/vsphere"
)

// Connection holds the options that every module has.
type Connection struct {
	Hostname      address            `arg:"hostname" env:"VMWARE_HOST" required:"true" doc:"The vCenter or ESXi host: a name or an address, with or without C(https://) and a port."`
	Username      string             `arg:"username" aliases:"user,admin" env:"VMWARE_USER" required:"true" doc:"The account. A read-only one is enough for a dry run."`
	Password      string             `arg:"password" aliases:"pass,pwd" env:"VMWARE_PASSWORD" required:"true" secret:"true" doc:"The account's password. A rejected one is tried only once."`
	Port          *int               `arg:"port" env:"VMWARE_PORT" min:"1" max:"65535" doc:"The HTTPS port; 443 unless I(hostname) has one."`
	ValidateCerts bool               `arg:"validate_certs" env:"VMWARE_VALIDATE_CERTS" default:"true" doc:"Check the server's certificate, and refuse an unknown SSH host key."`
	CAFile        string             `arg:"ca_file" env:"VMWARE_CA_FILE" kind:"path" doc:"A PEM bundle to check the certificate against, in place of the system's."`
	Thumbprint    vsphere.Thumbprint `arg:"thumbprint" env:"VMWARE_THUMBPRINT" colons:"true" doc:"The certificate's SHA-256 or SHA-1 digest. It stands in for the CA check, and a mismatch always fails."`
	ProxyHost     address            `arg:"proxy_host" env:"VMWARE_PROXY_HOST" doc:"An HTTP proxy for the API. Omitted, C(HTTPS_PROXY) applies. SSH does not use it."`
	ProxyPort     *int               `arg:"proxy_port" env:"VMWARE_PROXY_PORT" min:"1" max:"65535" doc:"The proxy's port; 80 unless I(proxy_host) has one."`
	Transport     string             `arg:"transport" env:"VMWARE_TRANSPORT" default:"auto" choices:"auto,api,ssh" doc:"How to write. C(auto) uses SSH where the licence forbids writing through the API. Reading always uses the API."`
	SSHPort       int                `arg:"ssh_port" env:"VMWARE_SSH_PORT" default:"22" min:"1" max:"65535" doc:"The host's SSH port."`
	SSHKeyFile    string             `arg:"ssh_private_key_file" env:"VMWARE_SSH_KEY_FILE" kind:"path" doc:"An RSA or ECDSA key for SSH. Without it the agent is tried, and then I(password)."`
	SSHHostKey    string             `arg:"ssh_host_key" env:"VMWARE_SSH_HOST_KEY" doc:"The host's public SSH key, or its C(SHA256:) fingerprint. Without it, C(known_hosts) decides."`
	Timeout       int                `arg:"timeout" default:"600" min:"1" max:"604800" doc:"Seconds that one operation on the server may go without progress."`
}

// Validate implements modutil's hook.
func (c *Connection) Validate(bad func(option, problem string)) {
	for option, value := range map[string]string{"hostname": c.Hostname.host, "username": c.Username, "password": c.Password} {
		if value == "" {
			bad(option, "is empty: give it a value")
		}
	}
	if c.Hostname.port != 0 && core.Or(c.Port, c.Hostname.port) != c.Hostname.port {
		bad("port", "differs from the port in hostname: give it once")
	}
	if c.ProxyPort != nil && c.ProxyHost.host == "" {
		bad("proxy_port", "needs proxy_host")
	}
}

func (c *Connection) api(progress func(string)) vsphere.Config {
	config := vsphere.Config{
		Host: c.Hostname.host, Port: core.Or(c.Port, cmp.Or(c.Hostname.port, 443)), Username: c.Username, Password: c.Password,
		Trust:   vsphere.Trust{Validate: c.ValidateCerts, CAFile: c.CAFile, Thumbprint: c.Thumbprint},
		Timeout: time.Duration(c.Timeout) * time.Second, Progress: progress, Images: c.images(progress),
	}
	if proxy := c.ProxyHost; proxy.host != "" {
		port := core.Or(c.ProxyPort, cmp.Or(proxy.port, 80))
		config.Proxy = &url.URL{Scheme: "http", Host: net.JoinHostPort(proxy.host, strconv.Itoa(port))}
	}
	return config
}

// address is a host, as typed or as pasted from a browser.
type address struct {
	host string
	port int
}

func (a *address) UnmarshalText(raw []byte) error {
	text := strings.TrimSpace(string(raw))
	if _, err := netip.ParseAddr(text); err == nil || text == "" {
		a.host = text
		return nil
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	// The text is not repeated, since a pasted URL may hold a password.
	parsed, err := url.Parse(text)
	if err != nil || parsed.Hostname() == "" || parsed.User != nil {
		return errors.New("must be a host name or an address, such as vcenter.example.com, with no account in it")
	}
	a.host = strings.ToLower(parsed.Hostname())
	a.port, _ = strconv.Atoi(parsed.Port())
	return nil
}
