package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"

	"github.com/vmware/govmomi/vim25/xml"

	"plumb.vmware/internal/lab/vim"
)

const envelopeSpace = "http://schemas.xmlsoap.org/soap/envelope/"

// decodeRequest reads a SOAP envelope in one pass, and to its end.
func decodeRequest(typeOf func(string) (reflect.Type, bool), raw []byte) (Request, error) {
	decoder := xml.NewDecoder(bytes.NewReader(raw))
	decoder.TypeFunc = typeOf
	start, err := enterBody(decoder)
	if err != nil {
		return Request{}, err
	}
	method := start.Name.Local
	kind, ok := typeOf(method)
	if !ok || kind.Kind() != reflect.Struct {
		return Request{}, fmt.Errorf("the API has no method %s", method)
	}
	body := reflect.New(kind)
	this := body.Elem().FieldByName("This")
	if !this.IsValid() {
		return Request{}, fmt.Errorf("the API has no method %s", method)
	}
	if err := decoder.DecodeElement(body.Interface(), &start); err != nil {
		return Request{}, fmt.Errorf("decode %s: %w", method, err)
	}
	for err == nil {
		_, err = decoder.Token()
	}
	if !errors.Is(err, io.EOF) {
		return Request{}, err
	}
	return Request{Method: method, This: this.Interface().(vim.Ref), Body: body.Interface(), Raw: raw}, nil
}

// enterBody returns the first element inside the envelope's body.
func enterBody(decoder *xml.Decoder) (xml.StartElement, error) {
	start, err := nextChild(decoder)
	if err != nil || start.Name != (xml.Name{Space: envelopeSpace, Local: "Envelope"}) {
		return start, errors.Join(errors.New("the request is no SOAP envelope"), err)
	}
	for {
		start, err = nextChild(decoder)
		if err != nil {
			return start, err
		}
		if start.Name.Local == "Body" {
			return nextChild(decoder)
		}
		if err := decoder.Skip(); err != nil {
			return start, err
		}
	}
}

func nextChild(decoder *xml.Decoder) (xml.StartElement, error) {
	for {
		token, err := decoder.Token()
		if err != nil {
			return xml.StartElement{}, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token, nil
		case xml.EndElement:
			return xml.StartElement{}, errors.New("the envelope holds no call")
		}
	}
}
