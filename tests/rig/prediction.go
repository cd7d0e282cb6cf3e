package rig

import (
	"compress/flate"
	"encoding/base64"
	"io"
	"strings"

	"github.com/stretchr/testify/require"
)

// Predicted returns the text of all that the rehearsed tasks have recorded, to search it for secrets.
func (r *Rig) Predicted() string {
	r.T.Helper()
	var text strings.Builder
	for _, record := range r.predictions {
		answer, kept := record.(map[string]any)["answer"].(string)
		if !kept {
			continue
		}
		packed := strings.NewReader(answer)
		_, err := io.Copy(&text, flate.NewReader(base64.NewDecoder(base64.StdEncoding, packed)))
		require.NoError(r.T, err)
	}
	return text.String()
}
