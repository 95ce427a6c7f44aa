package vault

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"testing"
	"testing/iotest"
	"time"

	"github.com/belay-dev/belay/internal/testenv"
)

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func random(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

// putVersions stores a large file in dir, and then the same with a line added.
func putVersions(t *testing.T, v *Vault, dir string) (sums []string, versions [][]byte) {
	f := must[*os.File](t)(os.Create(dir + "/large"))
	defer f.Close()
	var data []byte
	for _, more := range [][]byte{random(8*ChunkSize + 5), []byte("more\n")} {
		must[int](t)(f.Write(more))
		data = slices.Concat(data, more)
		sums, versions = append(sums, must[string](t)(v.Batch().PutFile(t.Context(), f, int64(len(data))))), append(versions, data)
	}
	for i, sum := range sums {
		if got := must[[]byte](t)(v.Read(sum)); sum != Sum(versions[i]) || !bytes.Equal(got, versions[i]) {
			t.Fatalf("version %d does not come back", i)
		}
	}
	return sums, versions
}

func TestVersionsShareTheirChunks(t *testing.T) {
	v := must[*Vault](t)(Open(testenv.Dir(t)))
	sums, versions := putVersions(t, v, testenv.Dir(t))
	if err := v.Remove(sums[:1], slices.Values(sums[1:])); err != nil || v.Has(sums[0]) {
		t.Errorf("the first version is still there: %v", err)
	}
	if err := v.Sweep(slices.Values(sums[1:]), time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(must[[]byte](t)(v.Read(sums[1])), versions[1]) {
		t.Error("the second version went with the first")
	}
}

func TestClonesTakeNoSpace(t *testing.T) {
	dir := testenv.Dir(t)
	script := "truncate -s 200M image && mkfs.btrfs -q image && mkdir disk && mount -o loop image disk"
	mount := exec.Command("sh", "-c", script)
	mount.Dir = dir
	if out, err := mount.CombinedOutput(); err != nil {
		testenv.Missing(t, fmt.Sprintf("needs to make and mount a Btrfs disk: %v %s", err, out))
	}
	defer func() { _ = exec.Command("umount", "-l", dir+"/disk").Run() }()
	v := must[*Vault](t)(Open(dir + "/disk/vault"))
	room := v.Room()
	sums, _ := putVersions(t, v, dir+"/disk")
	if err := exec.Command("sync", "-f", dir+"/disk").Run(); err != nil {
		t.Fatal(err)
	}
	if used := room - v.Room(); !v.exists(sums[0]) || used > 10*ChunkSize {
		t.Errorf("a file of 8 MiB and two copies take %d bytes", used)
	}
}

func TestAFailedCopyLeavesNothing(t *testing.T) {
	v := must[*Vault](t)(Open(testenv.Dir(t)))
	broken := io.MultiReader(bytes.NewReader(random(3*ChunkSize)), iotest.ErrReader(io.ErrClosedPipe))
	if _, err := v.Batch().putChunks(context.Background(), broken); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	if left := must[[]os.DirEntry](t)(os.ReadDir(v.dir)); len(left) > 0 {
		t.Errorf("%d files are left", len(left))
	}
}

func TestADamagedCopyIsRefusedAndMended(t *testing.T) {
	v := must[*Vault](t)(Open(testenv.Dir(t)))
	sum := must[string](t)(v.Batch().Put([]byte("whole")))
	if err := os.WriteFile(v.path(sum), []byte("torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := v.Read(sum); !errors.Is(err, ErrDamaged) {
		t.Errorf("got %v", err)
	}
	must[string](t)(v.Batch().Put([]byte("whole")))
	if got := must[[]byte](t)(v.Read(sum)); string(got) != "whole" {
		t.Errorf("got %q", got)
	}
}
