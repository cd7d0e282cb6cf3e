package sweep

import (
	"fmt"
	"sync"

	"plumb.vmware/internal/lab"
)

// propertyRead is also how a task polls, so the number of these differs from run to run.
const propertyRead = "RetrievePropertiesEx"

// point is one request of a run: the nth of a method, or a property read counted from there.
type point struct {
	method    string
	nth, read int
	write     bool
}

// String gives "Login_1" for the first login, and "Login_1_read_2" for the second property read after it.
func (p point) String() string {
	if p.read > 0 {
		return fmt.Sprintf("%s_%d_read_%d", p.method, p.nth, p.read)
	}
	return fmt.Sprintf("%s_%d", p.method, p.nth)
}

// is reports whether the request itself is of a method.
func (p point) is(method string) bool { return p.read == 0 && p.method == method }

func pointsOf(requests []lab.Request) (points []point) {
	seen := map[string]int{}
	var at point
	for _, request := range requests {
		if request.Method == propertyRead {
			at.read++
		} else {
			seen[request.Method]++
			at = point{method: request.Method, nth: seen[request.Method]}
		}
		at.write = request.Write
		points = append(points, at)
	}
	return points
}

// arm makes the request at this point meet a fault.
func (p point) arm(l *lab.Lab, fault lab.Fault) {
	if p.read == 0 {
		fault.Method, fault.Nth = p.method, p.nth
		l.Inject(fault)
		return
	}
	fault.Method, fault.Nth = propertyRead, p.read
	l.Inject(lab.Fault{Method: p.method, Nth: p.nth, Before: sync.OnceFunc(func() { l.Inject(fault) })})
}
