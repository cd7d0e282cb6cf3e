package lab

import (
	"net/http"
	"strings"
	"time"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
)

// The lab's made-up credentials. The passwords are easy to search output for.
const (
	Password         = "lab-Pa55word-7f3c9e1b-never-print"
	ReadOnlyUser     = "auditor"
	ReadOnlyPassword = "lab-ReadOnly-52d8a6c4-never-print"
)

var adminSession = newUUID()

type account struct {
	password string
	readOnly bool
}

type session struct {
	types.UserSession
	readOnly bool
	objects  map[ref]mo.Reference // views, collectors and filters, which end with the session
	pages    map[string]page
}

func init() {
	fixture(1, addAccounts)
	onRead(login)
	onRead(func(c *call, _ *mo.SessionManager, _ *types.Logout) (any, fault) {
		c.endSession(c.session.Key)
		return nil, nil
	})
	onRead(func(c *call, _ *mo.SessionManager, req *types.SessionIsActive) (any, fault) {
		if !c.isVCenter() {
			return nil, &types.NotImplemented{}
		}
		return c.sessions[req.SessionID] != nil, nil
	})
	computed("currentSession", func(c *call, _ *mo.SessionManager) any { return c.session.UserSession })
}

func addAccounts(l *Lab) error {
	user := "root"
	if l.isVCenter() {
		user = "administrator@vsphere.local"
	}
	l.accounts[user] = account{password: Password}
	l.accounts[ReadOnlyUser] = account{password: ReadOnlyPassword, readOnly: true}
	l.env["VMWARE_USER"], l.env["VMWARE_PASSWORD"] = user, Password
	l.openSession(adminSession, user)
	l.admin = l.newAdminClient()
	return nil
}

// Sessions counts the logins that are still open.
func (l *Lab) Sessions() int {
	defer l.lock()()
	open := 0
	for key, s := range l.sessions {
		if key != adminSession && !l.hasExpired(s) {
			open++
		}
	}
	return open
}

// ExpireSessions ends every login, as the idle timeout would.
func (l *Lab) ExpireSessions() {
	defer l.lock()()
	for key := range l.sessions {
		l.endSession(key)
	}
}

func login(c *call, _ *mo.SessionManager, req *types.Login) (any, fault) {
	if c.session != nil || !c.accepts(req.UserName, req.Password) {
		return nil, &types.InvalidLogin{}
	}
	s := c.openSession(newUUID(), req.UserName)
	c.header.Set("Set-Cookie", soap.SessionCookieName+`="`+s.Key+`"; Path=/; HttpOnly; Secure`)
	return s.UserSession, nil
}

func (l *Lab) accepts(user, password string) bool {
	if host := state[sshService](l).server; host != nil && user == "root" {
		return host.CheckPassword(user, password)
	}
	a, ok := l.accounts[strings.ToLower(user)]
	return ok && a.password == password
}

func (l *Lab) openSession(key, user string) *session {
	now := time.Now()
	l.sessions[key] = &session{
		UserSession: types.UserSession{
			Key: key, UserName: user, FullName: user, LoginTime: now, LastActiveTime: now, Locale: "en", MessageLocale: "en",
		},
		readOnly: l.accounts[strings.ToLower(user)].readOnly,
		objects:  map[ref]mo.Reference{l.content.PropertyCollector: newCollector(l.content.PropertyCollector)},
		pages:    map[string]page{},
	}
	return l.sessions[key]
}

func (l *Lab) endSession(key string) {
	if key != adminSession {
		delete(l.sessions, key)
		l.announce()
	}
}

func (l *Lab) hasExpired(s *session) bool {
	return l.opts.SessionTimeout > 0 && s.Key != adminSession && time.Since(s.LastActiveTime) > l.opts.SessionTimeout
}

// activeSession returns the session with that key, or nil, and restarts its idle time.
func (l *Lab) activeSession(key string) *session {
	s := l.sessions[key]
	if s == nil {
		return nil
	}
	if l.hasExpired(s) {
		l.endSession(key)
		return nil
	}
	s.LastActiveTime = time.Now()
	s.CallCount++
	return s
}

func sessionKey(r *http.Request) string {
	if cookie, err := r.Cookie(soap.SessionCookieName); err == nil {
		return cookie.Value
	}
	return ""
}

// object finds a managed object, the session's own included. It returns nil if there is none.
func (c *call) object(r ref) mo.Reference {
	if c.session != nil {
		if obj, ok := c.session.objects[r]; ok {
			return obj
		}
	}
	return c.objects[r]
}

// sessionRef names a new object that belongs to the session.
func (c *call) sessionRef(kind string) ref {
	return ref{Type: kind, Value: "session[" + newUUID() + "]"}
}

func notAuthenticated(obj ref) fault {
	return &types.NotAuthenticated{NoPermission: types.NoPermission{Object: &obj, PrivilegeId: "System.View"}}
}

func init() {
	// An entity's effective role is that of the login which asks.
	computed("effectiveRole", func(c *call, entity mo.Entity) any {
		if c.session != nil && c.session.readOnly {
			return []int32{readOnlyRole}
		}
		return entity.Entity().EffectiveRole
	})
}
