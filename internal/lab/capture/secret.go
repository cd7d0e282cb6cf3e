package capture

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/vmware/govmomi/vim25/types"
)

// LeftOut stands in a capture for a value that may be secret.
const LeftOut = "(left out)"

var (
	// secretName matches the name of a setting or custom attribute whose value is left out, whatever it is.
	secretName = regexp.MustCompile(`(?i)user-?_?data|vendor-?_?data|meta-?_?data|ovfenv|ignition|config\.data` +
		`|cloud-?_?(init|config)|passw|passphrase|pwd|(^|[^a-z])(pass|psk|pin_?code)($|[^a-z])|secret|token` +
		`|credential|private|licen[sc]e|key$|keysafe|^encryption\.|^machine\.id$` +
		`|^plumb\.(seed|customized)$`)
	// harmlessName matches those of them that say how a secret is encoded, or what a password must be like.
	harmlessName = regexp.MustCompile(`(?i)\.encoding$|^Security\.Password`)

	// secretField matches the fields of the API's own types that hold a secret.
	secretField = regexp.MustCompile(`(?i)password|passphrase|secret|licenseKey|privateKey|communit(y|ies)` +
		`|opaqueData|ticket|token|sessionId`)

	// keyMaterial matches a private key in PEM, or a licence key, which are left out wherever they stand.
	keyMaterial = regexp.MustCompile(`PRIVATE KEY|\b[0-9A-Z]{5}(-[0-9A-Z]{5}){4}\b`)
	// secretText matches free text that holds a long run of base64 or hex, a JSON web token, user data, an account
	// in a URL, or a secret after its name.
	secretText = regexp.MustCompile(`[A-Za-z0-9+/]{60}|eyJ[\w-]{16}|#cloud-config|://[^/\s]+:[^/\s]+@` +
		`|(?i:(passw\w*|passphrase|pwd|\bpass|\bpw|secret|token|key|credentials?)["']?\s*([:=]|is\b))`)
)

// scrubber takes the secrets out of properties.
type scrubber struct {
	customFields map[int32]string // names by key
	count        int
}

// scrub returns a property's value without its secrets. It may change what the value points to.
func (s *scrubber) scrub(value any) any {
	v := reflect.ValueOf(&value).Elem()
	s.walk(v, "")
	return value
}

// walk visits a value that can be set, in the field with the given name.
func (s *scrubber) walk(v reflect.Value, field string) {
	switch v.Kind() {
	case reflect.Interface:
		if !v.IsNil() {
			settable := reflect.New(v.Elem().Type()).Elem()
			settable.Set(v.Elem())
			s.walk(settable, field)
			v.Set(settable)
		}
	case reflect.Pointer:
		if !v.IsNil() {
			s.walk(v.Elem(), field)
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 { // keys, certificates and NVRAM
			v.SetZero()
		}
		for i := range v.Len() {
			s.walk(v.Index(i), field)
		}
	case reflect.Struct:
		s.scrubByType(v.Addr().Interface())
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				s.walk(v.Field(i), v.Type().Field(i).Name)
			}
		}
	case reflect.String:
		if text := v.String(); text != "" && isSecretIn(field, text) {
			v.SetString(s.leaveOut(text))
		}
	default:
	}
}

func isSecretIn(field, text string) bool {
	isFreeText := field == "Annotation" || field == "Description" || field == "Value"
	return secretField.MatchString(field) || keyMaterial.MatchString(text) ||
		isFreeText && secretText.MatchString(text) || strings.HasSuffix(field, "URI") && secretText.MatchString(text)
}

// scrubByType handles the values whose name stands beside them, and OVF properties, of which any may be a secret.
func (s *scrubber) scrubByType(data any) {
	switch data := data.(type) {
	case *types.OptionValue:
		if text, ok := data.Value.(string); ok && isSecretName(data.Key) && !isFlag(text) {
			data.Value = s.leaveOut(text)
		}
	case *types.KeyValue:
		if isSecretName(data.Key) {
			data.Value = s.leaveOut(data.Value)
		}
	case *types.CustomFieldStringValue:
		if name, known := s.customFields[data.Key]; !known || isSecretName(name) {
			data.Value = s.leaveOut(data.Value)
		}
	case *types.VAppPropertyInfo:
		if data.Value+data.DefaultValue != "" {
			s.count++
		}
		data.Value, data.DefaultValue = "", ""
	case *types.VmConfigInfo:
		data.OvfSection = nil
	case *types.LicenseManagerLicenseInfo:
		data.Properties, data.Labels = nil, nil
	}
}

func isSecretName(name string) bool {
	return secretName.MatchString(name) && !harmlessName.MatchString(name)
}

func isFlag(text string) bool {
	return strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

func (s *scrubber) leaveOut(text string) string {
	if text == "" || text == LeftOut {
		return text
	}
	s.count++
	return LeftOut
}
