package skill

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/belay-dev/belay/internal/action"
	"github.com/belay-dev/belay/internal/atomicfile"
)

// SKILL.sig is lines of text: the header, the author's key, one line for each
// file in order of name, and last the Ed25519 signature of all before it, in hex.
// A file's line is its SHA-256, "x" or "-" for its executable bit, and its quoted name.
const header = "belay skill signature v1"

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (f file) mode() string {
	if f.executable {
		return "x"
	}
	return "-"
}

// Sign signs the skill in dir with its author's key, which is kept under keys.
func Sign(dir, keys string) (action.Skill, error) {
	f, err := Read(dir)
	if err != nil {
		return action.Skill{}, err
	}
	m, err := f.Manifest()
	switch {
	case err != nil:
		return action.Skill{}, err
	case m.Name == "" || m.Author == "":
		return action.Skill{}, errors.New(manifestFile + " needs a name and an author in its front matter")
	case m.Run != "" && !f.files[m.Run].executable:
		return action.Skill{}, notExecutable(m.Run)
	}
	private, err := keyOf(m.Author, keys)
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, signatureFile), f.sign(m.Author, private), 0o644)
	}
	if err != nil {
		return action.Skill{}, err
	}
	signed := Check(dir)
	if signed.Problem != "" {
		return action.Skill{}, errors.New(signed.Problem)
	}
	return signed.Skill, nil
}

// Unsign deletes the signature of the skill in dir, if it has one.
func Unsign(dir string) (action.Skill, error) {
	if !isSkill(dir) {
		return action.Skill{}, fmt.Errorf("%s has no %s", dir, manifestFile)
	}
	if err := os.Remove(filepath.Join(dir, signatureFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return action.Skill{}, err
	}
	return Look(dir), nil
}

func (f *Folder) sign(author string, private ed25519.PrivateKey) []byte {
	text := fmt.Appendf(nil, "%s\n%s\n", header, action.AuthorKey(author, private.Public().(ed25519.PublicKey)))
	for _, name := range slices.Sorted(maps.Keys(f.files)) {
		text = fmt.Appendf(text, "%s %s %q\n", digest(f.files[name].data), f.files[name].mode(), name)
	}
	return fmt.Appendf(text, "%x\n", ed25519.Sign(private, text))
}

// making keeps two signings from each making an author's first key.
var making sync.Mutex

// keyOf returns an author's private key, and makes it on first use.
func keyOf(author, keys string) (ed25519.PrivateKey, error) {
	making.Lock()
	defer making.Unlock()
	path := filepath.Join(keys, digest([]byte(author))[:32]+".key")
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		_, private, err := ed25519.GenerateKey(nil)
		if err = errors.Join(err, os.MkdirAll(keys, 0o700)); err != nil {
			return nil, err
		}
		return private, atomicfile.Write(path, private.Seed(), 0o600)
	}
	if err != nil || len(seed) != ed25519.SeedSize {
		return nil, errors.Join(err, fmt.Errorf("%s holds no key", path))
	}
	return ed25519.NewKeyFromSeed(seed), nil
}

// verify returns the key that signed exactly these files.
func (f *Folder) verify() (key string, err error) {
	if f.signature == nil {
		return "", errUnsigned
	}
	key, lines, ok := open(f.signature)
	if !ok {
		_, _, converted := open(unixLines(f.signature))
		return "", changed(signatureFile, converted)
	}
	var faults []string
	rest := maps.Clone(f.files)
	for _, line := range lines {
		sum, line, _ := strings.Cut(line, " ")
		mode, quoted, _ := strings.Cut(line, " ")
		name, _ := strconv.Unquote(quoted) // no file has the empty name
		switch file, present := rest[name]; {
		case !present:
			faults = append(faults, name+" was removed")
		case digest(file.data) != sum:
			faults = append(faults, changed(name, digest(unixLines(file.data)) == sum).Error())
		case file.mode() != mode:
			faults = append(faults, name+" had its executable bit changed")
		}
		delete(rest, name)
	}
	for _, name := range slices.Sorted(maps.Keys(rest)) {
		faults = append(faults, name+" was added")
	}
	if more := len(faults) - shownFaults; more > 0 {
		faults = append(faults[:shownFaults], fmt.Sprintf("and %d more", more))
	}
	if len(faults) > 0 {
		return "", errors.New(strings.Join(faults, "; "))
	}
	return key, nil
}

const shownFaults = 4

// open returns the key and the files' lines of a signature that is intact.
func open(signature []byte) (key string, files []string, ok bool) {
	text, ended := strings.CutSuffix(string(signature), "\n")
	lines := strings.Split(text, "\n")
	if !ended || len(lines) < 3 || lines[0] != header {
		return "", nil, false
	}
	last := lines[len(lines)-1]
	mark, _ := hex.DecodeString(last) // only the one spelling is taken
	_, public, ok := action.ParseAuthorKey(lines[1])
	ok = ok && hex.EncodeToString(mark) == last && ed25519.Verify(public, signature[:len(text)-len(last)], mark)
	return lines[1], lines[2 : len(lines)-1], ok
}

func unixLines(data []byte) []byte { return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")) }

func changed(name string, converted bool) error {
	if converted {
		return errors.New(name + " had its line endings changed to CRLF")
	}
	return errors.New(name + " was changed")
}
