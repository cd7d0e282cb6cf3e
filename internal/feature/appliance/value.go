package appliance

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/feature/guest/hardware"
	"plumb.vmware/internal/site"
)

// Truth returns a boolean in one of the two spellings that the server takes, and any other text as it is.
func Truth(value string) string {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return "True"
	case "false", "no", "off":
		return "False"
	}
	return value
}

var (
	boundedType = regexp.MustCompile(`^\w+\(\s*(.*?)\s*\.\.\s*(.*?)\s*\)$`)
	typeChoice  = regexp.MustCompile(`"((?:[^"\\]|\\.)*)"`)
	choiceText  = strings.NewReplacer(`\"`, `"`, `'`, `"`, `\\`, `\`)
)

// CheckValue refuses what a property cannot hold. Its type is as VAppPropertyInfo has it, such as int(0..255) or
// string["a", "b"]. An empty value is always allowed, and no error repeats the value.
func CheckValue(propertyType, value string) error {
	kind := propertyType[:strings.IndexAny(propertyType+"(", "([:")]
	_, notInteger := strconv.ParseInt(value, 10, 64)
	number, notReal := strconv.ParseFloat(value, 64)
	_, notAddress := netip.ParseAddr(value)
	switch {
	case len(value) >= hardware.ValueLimit:
		return fmt.Errorf("has %d bytes, and must stay below the host's limit of %d. Shorten it",
			len(value), hardware.ValueLimit)
	case site.CheckText(value) != nil:
		return errors.New("holds a control character, which cannot reach the guest. Take it out, or encode the value")
	case value == "":
		return nil
	case kind == "boolean" && value != "True" && value != "False":
		return errors.New("must be true or false")
	case kind == "int" && errors.Is(notInteger, strconv.ErrSyntax):
		return errors.New("must be a whole number")
	case kind == "real" && notReal != nil:
		return errors.New("must be a number")
	case kind == "ip" && notAddress != nil:
		return errors.New("must be an IP address")
	case kind == "int" || kind == "real":
		return checkBounds(propertyType, number, "must be at %s %s")
	case strings.HasPrefix(propertyType, "string["):
		return checkChoice(propertyType, value)
	}
	return checkBounds(propertyType, float64(utf8.RuneCountInString(value)), "must have at %s %s characters")
}

func checkBounds(propertyType string, size float64, format string) error {
	bounds := boundedType.FindStringSubmatch(propertyType)
	if bounds == nil {
		return nil
	}
	if least, err := strconv.ParseFloat(bounds[1], 64); err == nil && size < least {
		return fmt.Errorf(format, "least", bounds[1])
	}
	if most, err := strconv.ParseFloat(bounds[2], 64); err == nil && size > most {
		return fmt.Errorf(format, "most", bounds[2])
	}
	return nil
}

func checkChoice(propertyType, value string) error {
	var choices []string
	for _, choice := range typeChoice.FindAllStringSubmatch(propertyType, -1) {
		if choice[1] == value || choiceText.Replace(choice[1]) == value {
			return nil
		}
		choices = append(choices, choiceText.Replace(choice[1]))
	}
	return fmt.Errorf("must be one of %s", core.List(choices))
}
