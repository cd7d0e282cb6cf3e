package rig

import (
	"compress/flate"
	"encoding/base64"
	"io"
	"strings"

	"github.com/stretchr/testify/require"
)

// Foreseen returns the text of all that the rehearsed tasks have recorded, to search it for secrets.
func (r *Rig) Foreseen() string {
	r.T.Helper()
	var text strings.Builder
	for _, record := range r.ledger {
		packed := strings.NewReader(record.(map[string]any)["answer"].(string))
		_, err := io.Copy(&text, flate.NewReader(base64.NewDecoder(base64.StdEncoding, packed)))
		require.NoError(r.T, err)
	}
	return text.String()
}
