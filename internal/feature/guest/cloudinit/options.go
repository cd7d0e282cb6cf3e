// Package cloudinit turns a task's cloud_init and ignition into the guestinfo settings that cloud-init's
// VMware data source and Ignition read.
package cloudinit

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"

	"plumb.vmware/internal/feature/guest/hardware"
)

// Options are what a guest is told at boot.
type Options struct {
	CloudInit *Seed     `arg:"cloud_init" doc:"Data for cloud-init's VMware data source. A change is an edit in place, which the guest acts on only when it boots with a new C(instance-id). On a free host the edit needs the VM off."`
	Ignition  *Document `arg:"ignition" secret:"content" doc:"An Ignition config, as JSON text or as a mapping. The guest reads it at its first boot only. An empty text removes it."`

	// digests spares the planner a slow hash in each round.
	digests map[[2]string]string
}

// Seed is the cloud_init option.
type Seed struct {
	UserData   *Document `arg:"userdata" secret:"content" doc:"Text, or a mapping, which gains its C(#cloud-config) line. An empty text removes it."`
	Metadata   *Document `arg:"metadata" secret:"content" doc:"YAML text or a mapping. C(instance-id) defaults to an id of this VM alone, and C(local-hostname) to its name."`
	Network    *Document `arg:"network_config" secret:"content" doc:"Network configuration of version 1 or 2, as YAML text or a mapping. An empty text removes it."`
	VendorData *Document `arg:"vendordata" secret:"content" doc:"As I(userdata), which overrides it."`
}

// Validate implements modutil's hook. A parser's own message would quote the content.
func (o *Options) Validate(bad func(option, problem string)) {
	if o.Ignition == nil || o.Ignition.json() == "" {
		return
	}
	var config struct{ Ignition struct{ Version string } }
	if err := json.Unmarshal([]byte(o.Ignition.json()), &config); err != nil || config.Ignition.Version == "" {
		bad("ignition", "must be an Ignition config: JSON or a mapping, with ignition.version as text. "+
			"Run a Butane file through butane first")
	}
	checkSize("ignition", o.Ignition.json(), bad)
}

// Validate implements modutil's hook.
func (s *Seed) Validate(bad func(option, problem string)) {
	checkSize("userdata", s.UserData.cloudConfig(), bad)
	checkSize("vendordata", s.VendorData.cloudConfig(), bad)
	metadata, err := parseMapping(s.Metadata.yaml())
	if err != nil {
		bad("metadata", err.Error())
	} else if s.Network != nil && metadata.get(networkKey) != nil {
		bad("network_config", "cannot be given while metadata has the key network: keep one of the two")
	}
	if _, err := parseMapping(s.Network.yaml()); err != nil {
		bad("network_config", err.Error())
	}
}

func checkSize(option, content string, bad func(option, problem string)) {
	if problem := sizeProblem(content); problem != "" {
		bad(option, problem)
	}
}

func sizeProblem(content string) string {
	if len(content) > contentLimit {
		return fmt.Sprintf("has %d bytes, and the limit is %d before compression: "+
			"have the guest download large files instead", len(content), contentLimit)
	}
	if value, _ := encode(content); len(value) > hardware.ValueLimit {
		return fmt.Sprintf("takes %d bytes once compressed and encoded, and the host's limit is %d: "+
			"have the guest download large files instead", len(value), hardware.ValueLimit)
	}
	return ""
}

// networkConfig leaves off the outer key of a netplan file, which the data source does not expect.
func (s *Seed) networkConfig() string {
	text := s.Network.yaml()
	m, err := parseMapping(text)
	if err == nil && len(m.Content) == 2 && m.get(networkKey) != nil && m.get(networkKey).Kind == yaml.MappingNode {
		return render(m.get(networkKey))
	}
	return text
}
