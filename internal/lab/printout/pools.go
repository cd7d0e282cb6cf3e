package printout

import "encoding/xml"

// Pool is a resource pool as hostd lists it.
type Pool struct {
	Name string   `xml:"name"`
	ID   string   `xml:"objID"`
	Path string   `xml:"path"`
	VMs  []string `xml:"-"`
}

// Pools gives the text of pools.xml.
func Pools(pools []Pool) string {
	type member struct {
		ID   string `xml:"objID"`
		Pool string `xml:"resourcePool"`
	}
	root := struct {
		XMLName xml.Name `xml:"ConfigRoot"`
		Pools   []Pool   `xml:"resourcePool"`
		VMs     []member `xml:"vm"`
	}{Pools: pools}
	for _, pool := range pools {
		for _, id := range pool.VMs {
			root.VMs = append(root.VMs, member{id, pool.ID})
		}
	}
	text, _ := xml.MarshalIndent(root, "", "  ") // plain strings always encode
	return string(text) + "\n"
}
