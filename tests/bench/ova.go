package main

import (
	"archive/tar"
	"bufio"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vmware/govmomi"
	"github.com/vmware/govmomi/find"
	"github.com/vmware/govmomi/ovf"
	"github.com/vmware/govmomi/vim25/soap"
	"github.com/vmware/govmomi/vim25/types"
	"golang.org/x/crypto/ssh"

	"plumb.vmware/tests/pack"
)

const imageSize = 4 << 30

func init() { add("ova", benchOVA) }

// bigImage is an OVA with a manifest, and the place of its disk in it.
type bigImage struct {
	path, descriptor string
	disk             *io.SectionReader
}

func benchOVA(b *bench) error {
	file, err := os.Create(filepath.Join(b.dir, "big.ova"))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	image, err := writeImage(file)
	if err != nil {
		return err
	}
	for _, route := range []struct {
		mode, name string
		bare       func(*server, bigImage) (time.Duration, error)
	}{{"esxi", "the API", b.bareLease}, {"free", "SSH", bareSSH}} {
		s, err := b.lab("-mode", route.mode)
		if err != nil {
			return err
		}
		runs, err := b.medians(func() (usage, error) { return b.importOnce(s, image) }, func() (used usage, err error) {
			used.Wall, err = route.bare(s, image)
			return used, err
		})
		if err != nil {
			return err
		}
		times := ratio(runs[0].Wall, runs[1].Wall)
		b.target("importing a 4 GiB OVA over "+route.name+", against sending its disk alone",
			fmt.Sprintf("%.2f times: %s against %s", times, runs[0].times(), seconds(runs[1].Wall)),
			"at most 1.3 times", times <= 1.3)
		b.memory("the same", runs[0], 100)
	}
	b.note("The import verifies a SHA-256 manifest. " +
		"Over SSH both times include the lab's conversion of the disk, which is the host's work.")
	return nil
}

func writeImage(file *os.File) (bigImage, error) {
	image := bigImage{
		path: file.Name(), descriptor: strings.Replace(pack.CloudImage(), `ovf:capacity="1"`, `ovf:capacity="4"`, 1),
	}
	writeDisk := func(to io.Writer) error { return pack.WriteDisk(to, imageSize, pack.Noise(), imageSize/pack.Grain) }
	sum, size := sha256.New(), new(byteCount)
	if err := writeDisk(io.MultiWriter(sum, size)); err != nil {
		return image, err
	}
	described := pack.File{Name: "image.ovf", Content: image.descriptor}
	manifest := pack.Manifest(described)
	manifest.Content += fmt.Sprintf("SHA256(disk.vmdk)= %x\n", sum.Sum(nil))

	const endOfArchive, header = 1024, 512
	start := pack.Archive(described, manifest)
	start = start[:len(start)-endOfArchive]
	image.disk = io.NewSectionReader(file, int64(len(start)+header), int64(*size))
	buffered := bufio.NewWriterSize(file, 1<<20)
	_, _ = buffered.WriteString(start) // Flush reports it
	archive := tar.NewWriter(buffered)
	return image, cmp.Or(archive.WriteHeader(&tar.Header{Name: "disk.vmdk", Mode: 0o644, Size: int64(*size)}),
		writeDisk(archive), archive.Close(), buffered.Flush(), file.Sync())
}

type byteCount int64

func (c *byteCount) Write(data []byte) (int, error) {
	*c += byteCount(len(data))
	return len(data), nil
}

func (i bigImage) content() io.Reader { return io.NewSectionReader(i.disk, 0, i.disk.Size()) }

func (b *bench) importOnce(s *server, image bigImage) (usage, error) {
	used, err := b.module(s, "esxi_guest", options{
		"name": "big", "ovf": image.path, "datastore": "datastore1", "ovf_networks": options{"nat": "VM Network"},
	})
	if err == nil {
		_, err = b.module(s, "esxi_guest", options{"name": "big", "state": "absent"})
	}
	return used, err
}

func (s *server) variable(name string) string {
	for _, entry := range s.env {
		if value, found := strings.CutPrefix(entry, "VMWARE_"+name+"="); found {
			return value
		}
	}
	return ""
}

// bareLease times govmomi's upload of the disk to a lease that is ready.
func (b *bench) bareLease(s *server, image bigImage) (time.Duration, error) {
	address := &url.URL{
		Scheme: "https", Host: net.JoinHostPort(s.variable("HOST"), s.variable("PORT")), Path: "/sdk",
		User: url.UserPassword(s.variable("USER"), s.variable("PASSWORD")),
	}
	client, err := govmomi.NewClient(b.ctx, address, true)
	if err != nil {
		return 0, err
	}
	finder := find.NewFinder(client.Client)
	pool, noPool := finder.ResourcePool(b.ctx, "/ha-datacenter/host/*/Resources")
	store, noStore := finder.Datastore(b.ctx, "/ha-datacenter/datastore/datastore1")
	folder, noFolder := finder.Folder(b.ctx, "/ha-datacenter/vm")
	if err := cmp.Or(noPool, noStore, noFolder); err != nil {
		return 0, err
	}
	spec, err := ovf.NewManager(client.Client).CreateImportSpec(b.ctx, image.descriptor, pool, store,
		&types.OvfCreateImportSpecParams{EntityName: "bare", DiskProvisioning: "thin"})
	if err != nil {
		return 0, err
	}
	lease, err := pool.ImportVApp(b.ctx, spec.ImportSpec, folder, nil)
	if err != nil {
		return 0, err
	}
	info, err := lease.Wait(b.ctx, spec.FileItem)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	err = client.Upload(b.ctx, image.content(), info.Items[0].URL,
		&soap.Upload{Method: "POST", ContentLength: image.disk.Size()})
	took := time.Since(start)
	return took, cmp.Or(err, lease.Abort(b.ctx, nil), client.Logout(b.ctx))
}

// bareSSH times the two commands that an administrator would use.
func bareSSH(s *server, image bigImage) (time.Duration, error) {
	answer := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		return []string{s.variable("PASSWORD")}[:len(questions)], nil
	}
	client, err := ssh.Dial("tcp", net.JoinHostPort(s.variable("HOST"), s.variable("SSH_PORT")), &ssh.ClientConfig{
		User: s.variable("USER"), Auth: []ssh.AuthMethod{ssh.KeyboardInteractive(answer)},
		HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	if err != nil {
		return 0, err
	}
	defer client.Close()
	run := func(command string, input io.Reader) error {
		session, err := client.NewSession()
		if err != nil {
			return err
		}
		defer session.Close()
		session.Stdin = input
		if output, err := session.CombinedOutput(strings.ReplaceAll(command, "@",
			"/vmfs/volumes/datastore1/")); err != nil {
			return fmt.Errorf("%s: %w: %s", command, err, output)
		}
		return nil
	}
	start := time.Now()
	err = run("cat > @sent.vmdk && vmkfstools -i @sent.vmdk @bare.vmdk -d thin && rm @sent.vmdk", image.content())
	took := time.Since(start)
	return took, cmp.Or(err, run("vmkfstools -U @bare.vmdk", nil))
}
