package fleet

import "slices"

// queue hands out entries in the order of work, each once those that it waits for have ended.
type queue struct {
	total     int
	ready     []*Entry
	waitsFor  map[*Entry]int
	followers map[*Entry][]*Entry
}

// newQueue takes the entries that need work. Any other counts as ended.
func newQueue(entries []*Entry) *queue {
	q := &queue{total: len(entries), waitsFor: map[*Entry]int{}, followers: map[*Entry][]*Entry{}}
	queued := map[*Entry]bool{}
	for _, e := range entries {
		for _, earlier := range e.after {
			if queued[earlier] {
				q.waitsFor[e]++
				q.followers[earlier] = append(q.followers[earlier], e)
			}
		}
		if q.waitsFor[e] == 0 {
			q.ready = append(q.ready, e)
		}
		queued[e] = true
	}
	return q
}

func (q *queue) next() *Entry {
	e := q.ready[0]
	q.ready = q.ready[1:]
	return e
}

func (q *queue) end(e *Entry) {
	for _, follower := range q.followers[e] {
		q.waitsFor[follower]--
		if q.waitsFor[follower] == 0 {
			at, _ := slices.BinarySearchFunc(q.ready, follower, byRank)
			q.ready = slices.Insert(q.ready, at, follower)
		}
	}
}
