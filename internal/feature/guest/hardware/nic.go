package hardware

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vmware/govmomi/vim25/types"

	"plumb.vmware/internal/core"
	"plumb.vmware/internal/site"
)

// ethernetN has this unit number plus N, and this key plus N.
const firstNICUnit, firstNICKey = 7, 4000

const sriov = "sriov"

// Card is a VM's network card as observed.
type Card struct {
	*types.VirtualEthernetCard
	Device types.BaseVirtualDevice
	Slot   int32
}

// CardsOf returns a VM's network cards in slot order, whatever order the server lists them in.
func CardsOf(vm *site.VM) []Card {
	var cards []Card
	for _, device := range vm.Config.Hardware.Device {
		if card, ok := device.(types.BaseVirtualEthernetCard); ok {
			c := Card{VirtualEthernetCard: card.GetVirtualEthernetCard(), Device: device}
			if c.Slot = core.Or(c.UnitNumber, 0) - firstNICUnit; c.Slot < 0 || c.Slot >= nicSlots {
				c.Slot = c.Key - firstNICKey
			}
			cards = append(cards, c)
		}
	}
	slices.SortStableFunc(cards, func(a, b Card) int { return cmp.Compare(a.Slot, b.Slot) })
	return cards
}

// Model returns the card's type, by its name in a task.
func (c Card) Model() string {
	switch c.Device.(type) {
	case *types.VirtualE1000:
		return "e1000"
	case *types.VirtualE1000e:
		return "e1000e"
	case *types.VirtualPCNet32:
		return "pcnet32"
	case *types.VirtualVmxnet2:
		return "vmxnet2"
	case *types.VirtualSriovEthernetCard:
		return sriov
	case types.BaseVirtualVmxnet3:
		return "vmxnet3"
	}
	return "vmxnet"
}

// ManualMAC reports whether somebody chose the card's address.
func (c Card) ManualMAC() bool { return strings.EqualFold(c.AddressType, "manual") }

func (c Card) path(option string) string { return fmt.Sprintf("networks[%d].%s", c.Slot, option) }

func cardOf(device types.BaseVirtualDevice, slot int32) Card {
	return Card{device.(types.BaseVirtualEthernetCard).GetVirtualEthernetCard(), device, slot}
}

func newCard(model string, slot int32) Card {
	device := map[string]types.BaseVirtualDevice{
		"e1000": &types.VirtualE1000{}, "e1000e": &types.VirtualE1000e{}, "pcnet32": &types.VirtualPCNet32{},
		"vmxnet2": &types.VirtualVmxnet2{}, "vmxnet3": &types.VirtualVmxnet3{}, sriov: &types.VirtualSriovEthernetCard{},
	}[model]
	return cardOf(device, slot)
}

// Match returns for each entry the card that it means, or nil. Addresses and slots are claimed first, and
// the other entries take what is left in slot order. An unknown address means a new card, unless the VM is fresh.
func (list NICs) Match(p *core.Plan, vm *site.VM, fresh bool) []*Card {
	cards, matches := CardsOf(vm), make([]*Card, len(list))
	claimed := make([]bool, len(cards))
	claim := func(i int, fits func(n int) bool) {
		for n := range cards {
			if matches[i] == nil && fits(n) {
				if claimed[n] {
					p.Refuse("networks[%d]: another entry already means the card in slot %d. Merge them", i, cards[n].Slot)
				}
				matches[i], claimed[n] = &cards[n], true
			}
		}
	}
	for i, entry := range list {
		claim(i, func(n int) bool { return entry.MAC != "" && strings.EqualFold(cards[n].MacAddress, string(entry.MAC)) })
		if entry.Slot != nil && (entry.MAC == "" || entry.State != absent) {
			claim(i, func(n int) bool { return cards[n].Slot == *entry.Slot })
		}
	}
	// SR-IOV cards have slots of their own, so their order says nothing about that of the others.
	for _, direct := range []bool{true, false} {
		for i, entry := range list {
			if direct == (entry.Model == sriov) && entry.Slot == nil && entry.State != absent && (entry.MAC == "" || fresh) {
				claim(i, func(n int) bool { return !claimed[n] && (entry.Model == "" || direct == (cards[n].Model() == sriov)) })
			}
		}
	}
	return matches
}

func (e *editor) nics(list NICs) {
	if len(list) == 0 {
		return
	}
	matches := list.Match(e.Plan, e.vm, e.Fresh)
	var taken []int32
	for _, card := range CardsOf(e.vm) {
		taken = append(taken, card.Slot)
	}
	for _, entry := range list {
		taken = append(taken, core.Or(entry.Slot, -1))
	}
	// A new card goes past those matched by order, so that a second run matches them as this one did.
	next := int32(0)
	for i, entry := range list {
		option, card := fmt.Sprintf("networks[%d]", i), matches[i]
		switch {
		case card != nil && core.Or(entry.Slot, card.Slot) != card.Slot:
			e.Plan.Refuse("%s: %s is the card in slot %d, not %d. Correct the slot, or leave it out", option, entry.MAC, card.Slot, *entry.Slot)
		case card == nil && entry.State == absent:
		case entry.State == absent:
			e.note(card.path("name"), NetworkName(e.vm, *card), nil, cardNeed(card.Model()))
			e.remove(card.Device, "")
		case card != nil:
			if e.editCard(option, *card, entry); entry.Slot == nil && entry.MAC == "" && card.Model() != sriov {
				next = card.Slot
			}
		case entry.Slot != nil && entry.Model == sriov:
			e.Plan.Refuse("%s.slot: the server places an SR-IOV card by itself. Leave it out", option)
		case entry.Slot != nil:
			e.addCard(option, *entry.Slot, entry)
		default:
			for slices.Contains(taken, next) {
				next++
			}
			taken = append(taken, next)
			e.addCard(option, next, entry)
		}
	}
}

func cardNeed(model string) need {
	return liveUnless(model == sriov || model == "pcnet32", need("a "+model+" card has no hot plug"))
}

func (e *editor) addCard(option string, slot int32, want NICEntry) {
	switch {
	case slot >= nicSlots:
		e.Plan.Refuse("%s: there is no slot after the VM's last card, and it can have at most %d. Remove one, or name a free slot", option, nicSlots)
		return
	case want.Name == "" && want.VLAN == nil:
		e.Plan.Refuse("%s: there is no card for this entry yet (it would go in slot %d). Give name or vlan to add one", option, slot)
		return
	}
	card := newCard(cmp.Or(want.Model, "vmxnet3"), slot)
	if want.Model != sriov {
		card.UnitNumber = new(firstNICUnit + slot)
	}
	for _, pci := range Devices[*types.VirtualPCIController](e.vm) {
		card.ControllerKey = pci.Key
	}
	start := core.Or(want.StartConnected, core.Or(want.Connected, true))
	card.AddressType, card.WakeOnLanEnabled = string(types.VirtualEthernetCardMacTypeGenerated), new(true)
	card.Connectable = &types.VirtualDeviceConnectInfo{StartConnected: start, AllowGuestControl: true, Connected: e.vm.Running() && core.Or(want.Connected, start)}
	e.connectTo(option, card, want)
	e.note(card.path("device_type"), nil, card.Model(), cardNeed(card.Model()))
	if !start {
		e.Note(card.path("start_connected"), nil, false)
	}
	e.tuneCard(card, want)
	e.add(card.Device, "")
}

func (e *editor) editCard(option string, have Card, want NICEntry) {
	card, before := cardOf(CopyDevice(have.Device), have.Slot), len(e.Changes)
	retyped := cmp.Or(want.Model, have.Model()) != have.Model()
	if retyped && (want.Model == sriov || have.Model() == sriov) {
		e.Plan.Refuse("%s.device_type: a card cannot change to or from SR-IOV in its slot. Remove it with state: absent, and add another", option)
	} else if retyped {
		// The API cannot change a card's type, so its successor takes over its slot and address.
		base := *card.VirtualEthernetCard
		card = newCard(want.Model, have.Slot)
		*card.VirtualEthernetCard = base
		card.DeviceInfo, card.SlotInfo, card.UptCompatibilityEnabled = nil, nil, nil
		e.note(card.path("device_type"), have.Model(), want.Model, off)
	}
	if e.Fresh && !core.Or(want.Connected, true) {
		want.StartConnected = cmp.Or(want.StartConnected, want.Connected)
	}
	e.connectTo(option, card, want)
	e.tuneCard(card, want)
	if retyped {
		e.remove(have.Device, "")
		e.add(card.Device, "")
	} else if len(e.Changes) > before {
		e.update(card.Device)
	}
}

func (e *editor) tuneCard(card Card, want NICEntry) {
	if mac := string(want.MAC); mac != "" && !strings.EqualFold(mac, card.MacAddress) {
		hot := off
		if card.Key == 0 {
			hot = live
		}
		e.note(card.path("mac"), core.OrNull(card.MacAddress), mac, hot)
		card.MacAddress, card.AddressType = mac, string(types.VirtualEthernetCardMacTypeManual)
	}
	card.Connectable = core.Copy(card.Connectable)
	link := card.Connectable
	set(e, card.path("start_connected"), &link.StartConnected, &link.StartConnected, want.StartConnected, live)
	set(e, card.path("allow_guest_control"), &link.AllowGuestControl, &link.AllowGuestControl, want.AllowGuestControl, live)
	setOptional(e, card.path("wake_on_lan"), &card.WakeOnLanEnabled, &card.WakeOnLanEnabled, false, want.WakeOnLAN, live)
}

// Connect plans the links of a VM that is running. It follows power-on, which sets each link to start_connected.
func (list NICs) Connect(c Context, vm *site.VM) *site.VM {
	e := newEditor(c, vm)
	for i, have := range list.Match(c.Plan, vm, c.Fresh) {
		if have == nil || have.Connectable == nil {
			continue
		}
		card := cardOf(CopyDevice(have.Device), have.Slot)
		if !core.Set(&e.Edit, card.path("connected"), &card.Connectable.Connected, list[i].Connected) {
			continue
		}
		if e.update(card.Device); c.Server.Shell {
			c.Plan.Refuse("networks[%d].connected: cannot be changed over SSH. Set start_connected, which applies at the next power-on", i)
		}
	}
	e.commit("connect or disconnect network cards")
	return e.vm
}
