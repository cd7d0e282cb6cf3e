package lab_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"plumb.vmware/internal/lab"
)

func TestMalformedEnvelopes(t *testing.T) {
	t.Parallel()
	l, err := lab.Start(lab.Options{})
	require.NoError(t, err)
	t.Cleanup(l.Close)
	const (
		open  = `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Header><id>1</id></Header><Body>`
		call  = `<CurrentTime xmlns="urn:vim25"><_this type="ServiceInstance">ServiceInstance</_this></CurrentTime>`
		shut  = `</Body></Envelope>`
		fault = "InvalidRequestFault"
	)
	for name, c := range map[string]struct{ sent, reply string }{
		"well formed":     {open + call + shut, "CurrentTimeResponse"},
		"empty":           {"", fault},
		"no envelope":     {call, fault},
		"other namespace": {"<Envelope><Body>" + call + shut, fault},
		"no call":         {open + shut, fault},
		"unknown method":  {open + "<Nothing/>" + shut, fault},
		"a data type":     {open + "<AboutInfo/>" + shut, fault},
		"cut off":         {open + call, fault},
	} {
		client := l.Admin().Client
		request, err := http.NewRequestWithContext(
			t.Context(), http.MethodPost, client.URL().String(), strings.NewReader(c.sent),
		)
		require.NoError(t, err)
		response, err := client.Client.Do(request)
		require.NoError(t, err, name)
		reply, err := io.ReadAll(response.Body)
		require.NoError(t, response.Body.Close())
		require.NoError(t, err)
		require.Contains(t, string(reply), c.reply, name)
	}
}
