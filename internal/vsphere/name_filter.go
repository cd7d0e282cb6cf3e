package vsphere

import (
	"bytes"
	"context"
	"io"
	"net/http"
)

// nameFilter is a transport that thins a listing of names out before it is decoded. The API cannot search by
// name, and decoding thousands of other VMs' names would be most of an unchanged task's work.
type nameFilter struct{ http.RoundTripper }

type wantedNames struct{}

// onlyNamed lets the replies under ctx, which must list one text property, leave out objects with another value.
func onlyNamed(ctx context.Context, names []string) context.Context {
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[name] = true
	}
	return context.WithValue(ctx, wantedNames{}, wanted)
}

func (s nameFilter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.RoundTripper.RoundTrip(request)
	wanted, filtering := request.Context().Value(wantedNames{}).(map[string]bool)
	if err != nil || !filtering {
		return response, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(dropOtherNames(reply, wanted)))
	return response, nil
}

// dropOtherNames drops only what is plainly another name. A name with any escape, an object with a fault, and a
// reply in an unexpected form are all left to the decoder.
func dropOtherNames(reply []byte, wanted map[string]bool) (kept []byte) {
	for part := range bytes.SplitAfterSeq(reply, []byte("</objects>")) {
		object, isNamed := bytes.CutSuffix(part, []byte("</val></propSet></objects>"))
		before, content, isWhole := bytes.Cut(object, []byte("<objects>"))
		_, value, _ := bytes.Cut(content, []byte("<val"))
		_, name, _ := bytes.Cut(value, []byte(">"))
		if isNamed && isWhole && len(name) > 0 && !bytes.ContainsAny(name, "&%<\r") && !wanted[string(name)] {
			part = before
		}
		kept = append(kept, part...)
	}
	return kept
}
