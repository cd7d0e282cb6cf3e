package core

import "fmt"

func legacyKey(q any) Key {
	if keyed, ok := q.(interface{ Key() Key }); ok {
		return keyed.Key()
	}
	return Key{Object: Ref{Type: fmt.Sprintf("%T", q), Value: fmt.Sprint(q)}}
}

// Foresee is Predict for a query that has no key. Use site.Predict in new code.
func Foresee[A any](p *Plan, q Query[A], answer A, what string) {
	PredictKey(p, legacyKey(q), answer, what)
}

// Foreseen is Predicted for a query that has no key.
func Foreseen[A any](f *Facts, q Query[A]) (answer A, ok bool) {
	if keyed, ok := q.(Predictable[A]); ok {
		return Predicted(f, keyed)
	}
	if f.predictions.Empty() {
		return answer, false
	}
	prediction, ok := f.predictions.Get(legacyKey(q))
	if !ok {
		return answer, false
	}
	f.RelyOn(prediction.What)
	return ValueOf[A](prediction), true
}

// AllForeseen returns what earlier tasks predicted for any query of q's type, oldest first.
func AllForeseen[A any](f *Facts, q Query[A]) (answers []A) {
	for _, prediction := range f.PredictionsOfType(fmt.Sprintf("%T", q)) {
		answers = append(answers, ValueOf[A](prediction))
	}
	return answers
}
