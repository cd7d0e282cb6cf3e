package lab

// Extending the lab. A file registers what it adds from init:
//
//	func init() {
//		onWrite(renameFolder)           // func(c *call, f *mo.Folder, req *types.Rename_Task) (any, fault)
//		onRead(retrieveRoles)           // the same shape, for a method that changes nothing
//		computed("permission", granted) // func(c *call, e mo.Entity) any: a property worked out when read
//		fixture(20, addPod, VCenter)    // func(l *Lab) error, run by Start
//		route("/nfc/", (*Lab).serveNFC) // plain HTTP, without the lock
//	}
//
// The request's type names the method, and the second parameter the objects that it serves; a rule
// for a concrete type beats one for an interface such as mo.Entity. The rule of a _Task method runs
// inside the task, and returns the task's result or error. Rules, computed properties and fixtures
// hold the lab's one lock and simply edit the objects: waiting clients see the difference. Anything
// else takes it with defer l.lock()(). A panic becomes a SystemError and a violation.
//
// l.do(&types.PowerOnVM_Task{This: ref}) runs any rule in process.

import (
	"context"
	"fmt"
	"net/http"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"
)

// call is one method call in progress.
type call struct {
	*Lab
	session *session        // nil before login
	raw     []byte          // the request's XML; nil in process
	client  context.Context // ends when the caller hangs up
	header  http.Header     // of the reply
}

type rule struct {
	request reflect.Type
	write   bool
	serves  func(mo.Reference) bool
	run     func(c *call, obj mo.Reference, req any) (any, fault)
}

type computedProperty func(c *call, obj mo.Reference) (value any, applies bool)

type stage struct {
	order int
	build func(*Lab) error
	modes []Mode
}

// These are filled by init functions and only read afterwards.
var (
	rules              = map[string][]rule{}
	computedProperties = map[string][]computedProperty{}
	fixtures           []stage
	routes             = map[string]func(*Lab, http.ResponseWriter, *http.Request){}
)

// onRead adds a rule that read-only accounts and the free licence may use.
func onRead[Obj, Req any](run func(*call, Obj, *Req) (any, fault)) { addRule(false, run) }

// onWrite adds a rule that changes the server.
func onWrite[Obj, Req any](run func(*call, Obj, *Req) (any, fault)) { addRule(true, run) }

func addRule[Obj, Req any](write bool, run func(*call, Obj, *Req) (any, fault)) {
	r := rule{
		request: reflect.TypeFor[Req](),
		write:   write,
		serves:  func(obj mo.Reference) bool { _, ok := obj.(Obj); return ok },
		run:     func(c *call, obj mo.Reference, req any) (any, fault) { return run(c, obj.(Obj), req.(*Req)) },
	}
	method := upperFirst(r.request.Name())
	if reflect.TypeFor[Obj]().Kind() == reflect.Interface {
		rules[method] = append(rules[method], r)
	} else {
		rules[method] = slices.Insert(rules[method], 0, r)
	}
}

// computed makes a top-level property of every Obj a function of the server's state.
func computed[Obj any](property string, value func(*call, Obj) any) {
	computedProperties[property] = append(computedProperties[property], func(c *call, obj mo.Reference) (any, bool) {
		if o, ok := obj.(Obj); ok {
			return value(c, o), true
		}
		return nil, false
	})
}

// fixture adds to a new lab of the given modes, or of all. Lower orders run first: 0 builds hosts,
// datastores and networks, 10 golden and 90 the extra VMs.
func fixture(order int, build func(*Lab) error, modes ...Mode) {
	fixtures = append(fixtures, stage{order, build, modes})
	slices.SortStableFunc(fixtures, func(a, b stage) int { return a.order - b.order })
}

// route serves an HTTP path beside the API.
func route(pattern string, serve func(*Lab, http.ResponseWriter, *http.Request)) {
	routes[pattern] = serve
}

func (l *Lab) furnish() error {
	defer l.lock()()
	for _, f := range fixtures {
		if len(f.modes) == 0 || slices.Contains(f.modes, l.opts.Mode) {
			if err := f.build(l); err != nil {
				return err
			}
		}
	}
	return nil
}

// do runs a request's rule at once, with no task, licence check, fault or record, and returns what
// the task would hold. The caller has the lock.
func (l *Lab) do(req any) (any, fault) {
	v := reflect.ValueOf(req).Elem()
	c := &call{Lab: l, session: l.sessions[adminSession], client: l.ctx}
	return c.run(upperFirst(v.Type().Name()), v.FieldByName("This").Interface().(ref), clone(req))
}

func (c *call) run(method string, this ref, req any) (any, fault) {
	r, obj, f := c.ruleFor(method, this)
	if f != nil {
		return nil, f
	}
	if v, ok := obj.(*vm); ok && r.write {
		if f := v.admit(method); f != nil {
			return nil, f
		}
	}
	return c.guard(func() (any, fault) { return r.run(c, obj, req) })
}

func (c *call) ruleFor(method string, this ref) (rule, mo.Reference, fault) {
	obj := c.object(this)
	if obj == nil {
		return rule{}, nil, notFound(this)
	}
	for _, r := range rules[upperFirst(method)] { // setCustomValue starts in lower case
		if r.serves(obj) {
			return r, obj, nil
		}
	}
	return rule{}, nil, because(&types.MethodNotFound{Receiver: this, Method: method}, "The lab has no rule for %s on %s.", method, this.Type)
}

// guard keeps a bug in a rule from ending the process, and makes sure that a test hears of it.
func (l *Lab) guard(work func() (any, fault)) (result any, f fault) {
	defer func() {
		if p := recover(); p != nil {
			l.violate("the lab panicked: %v\n%s", p, debug.Stack())
			result, f = nil, systemError(fmt.Errorf("%v", p))
		}
	}()
	return work()
}

func upperFirst(s string) string {
	if s == "" {
		return s
	}
	return strings.ToUpper(s[:1]) + s[1:]
}
