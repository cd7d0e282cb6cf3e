package core

import (
	"bytes"
	"compress/flate"
	"fmt"
	"sync"

	"github.com/vmware/govmomi/vim25/json"
	"github.com/vmware/govmomi/vim25/types"
)

// Record is the answer that a query would have, had an earlier task of the dry run been real.
// The action plugin keeps records from task to task, so they hold no secret.
type Record struct {
	Server string `json:"server"`
	Kind   string `json:"kind"`
	Key    string `json:"key"`
	Query  []byte `json:"query"` // JSON
	What   string `json:"what"`
	Answer []byte `json:"answer"` // deflated JSON: a fleet leaves thousands of VMs here
}

type foresight struct {
	query, answer any
	what          string
}

// Foresee tells the later tasks of a dry run what the answer to q will be. Those that ask for it say
// that they rely on what, such as `port group "web"`, unless that is empty.
func Foresee[A any](p *Plan, q Query[A], answer A, what string) {
	p.foreseen = append(p.foreseen, foresight{q, answer, what})
}

// Foreseen returns what an earlier task foresaw for q, without asking the server.
func Foreseen[A any](f *Facts, q Query[A]) (answer A, ok bool) {
	if f.ledger == nil {
		return answer, false
	}
	e := f.ledger.byKey[[2]string{kindOf(q), fmt.Sprint(q)}]
	if e == nil {
		return answer, false
	}
	if e.What != "" {
		f.RelyOn(e.What)
	}
	return decoded[A](e), true
}

// AllForeseen returns what earlier tasks foresaw for any query of q's type, oldest first.
func AllForeseen[A any](f *Facts, q Query[A]) []A {
	if f.ledger == nil {
		return nil
	}
	var answers []A
	for _, e := range f.ledger.byKind[kindOf(q)] {
		answers = append(answers, decoded[A](e))
	}
	return answers
}

// ForeseenQueries returns the queries of type Q that earlier tasks foresaw an answer to, oldest first.
func ForeseenQueries[Q any](f *Facts) []Q {
	if f.ledger == nil {
		return nil
	}
	entries := f.ledger.byKind[kindOf(*new(Q))]
	queries := make([]Q, len(entries))
	for i, e := range entries {
		if err := json.Unmarshal(e.Query, &queries[i]); err != nil {
			panic(fmt.Errorf("read the dry run's record of %s: %w", e.Key, err))
		}
	}
	return queries
}

// Ledger holds the newest record for each query.
type Ledger struct {
	byKey  map[[2]string]*entry
	byKind map[string][]*entry
}

type entry struct {
	Record
	once   sync.Once
	answer any
}

// NewLedger keeps the records that are about one server. It returns nil if there are none.
func NewLedger(server string, records []Record) *Ledger {
	l := &Ledger{byKey: map[[2]string]*entry{}, byKind: map[string][]*entry{}}
	for _, record := range records {
		if record.Server != server {
			continue
		}
		key := [2]string{record.Kind, record.Key}
		if l.byKey[key] == nil {
			l.byKey[key] = new(entry)
			l.byKind[record.Kind] = append(l.byKind[record.Kind], l.byKey[key])
		}
		l.byKey[key].Record = record
	}
	if len(l.byKey) == 0 {
		return nil
	}
	return l
}

// With returns a ledger that holds further records too.
func (l *Ledger) With(server string, records []Record) *Ledger {
	var all []Record
	for _, entries := range Copy(l).byKind {
		for _, e := range entries {
			all = append(all, e.Record)
		}
	}
	return NewLedger(server, append(all, records...))
}

func kindOf(q any) string { return fmt.Sprintf("%T", q) }

// govmomi's JSON codec names the type behind each interface value, which the standard one cannot restore.
const typeField, valueField = "_typeName", "_value"

func decoded[A any](e *entry) A {
	e.once.Do(func() {
		var box struct{ Answer A }
		decoder := json.NewDecoder(flate.NewReader(bytes.NewReader(e.Answer)))
		decoder.SetDiscriminator(typeField, valueField, json.DiscriminatorToTypeFunc(types.TypeFunc()))
		if err := decoder.Decode(&box); err != nil {
			panic(fmt.Errorf("read the dry run's record of %s: %w", e.Key, err))
		}
		e.answer = box.Answer
	})
	answer, _ := e.answer.(A)
	return answer
}

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // fails only for an unknown level
	return w
}}

func (p *Plan) records(server string) ([]Record, error) {
	deflater := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(deflater)
	var records []Record
	for _, f := range p.foreseen {
		var packed bytes.Buffer
		deflater.Reset(&packed)
		encoder := json.NewEncoder(deflater)
		encoder.SetDiscriminator(typeField, valueField, json.DiscriminatorEncodeTypeNameIfRequired)
		// Writes to a buffer do not fail.
		_, _ = deflater.Write([]byte(`{"Answer":`))
		if err := encoder.Encode(f.answer); err != nil {
			return nil, fmt.Errorf("record %s for later tasks: %w", f.query, err)
		}
		_, _ = deflater.Write([]byte(`}`))
		_ = deflater.Close()
		query, err := json.Marshal(f.query)
		if err != nil {
			return nil, fmt.Errorf("record %s for later tasks: %w", f.query, err)
		}
		records = append(records, Record{server, kindOf(f.query), fmt.Sprint(f.query), query, f.what, packed.Bytes()})
	}
	return records, nil
}
