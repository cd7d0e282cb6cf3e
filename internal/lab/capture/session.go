package capture

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/vmware/govmomi/fault"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/methods"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

const (
	requestTimeout = 5 * time.Minute
	sessionTimeout = 30 * time.Second // for connecting, logging in and logging out
)

// withSession runs work between a login and a logout. It logs out also after ctx has ended.
func withSession(ctx context.Context, s settings, work func(*vim25.Client) error) (err error) {
	transport := soap.NewClient(&url.URL{Scheme: "https", Host: s.address, Path: vim25.Path}, true)
	defer transport.CloseIdleConnections()
	transport.Timeout, transport.UserAgent = requestTimeout, "plumb-lab"
	connections := transport.DefaultTransport()
	connections.DialTLSContext = nil
	connections.TLSClientConfig = &tls.Config{InsecureSkipVerify: true, VerifyConnection: s.verify}
	if s.proxy != nil {
		connections.Proxy = http.ProxyURL(s.proxy)
	}
	connecting, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	client, err := vim25.NewClient(connecting, transport)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", s.address, err)
	}
	manager := client.ServiceContent.SessionManager
	if manager == nil {
		return fmt.Errorf("connect to %s: its reply names no session manager", s.address)
	}

	// A login that is cut off may have worked, and could then not be ended.
	loggingIn, cancel := context.WithTimeout(context.WithoutCancel(ctx), sessionTimeout)
	defer cancel()
	_, err = methods.Login(loggingIn, client, &types.Login{
		This: *manager, UserName: s.user, Password: s.password, Locale: "en_US",
	})
	if fault.Is(err, &types.InvalidLogin{}) {
		return fmt.Errorf("%s rejected the password of %q, or the account is locked. Correct VMWARE_USER and "+
			"VMWARE_PASSWORD before you try again: five failures lock an ESXi account", s.address, s.user)
	} else if err != nil {
		return fmt.Errorf("log in to %s as %q: %w", s.address, s.user, err)
	}
	defer func() {
		loggingOut, cancel := context.WithTimeout(context.WithoutCancel(ctx), sessionTimeout)
		defer cancel()
		_, failure := methods.Logout(loggingOut, client, &types.Logout{This: *manager})
		if err == nil && failure != nil && !fault.Is(failure, &types.NotAuthenticated{}) {
			err = fmt.Errorf("log out of %s: %w", s.address, failure)
		}
	}()
	return work(client)
}
