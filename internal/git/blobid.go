package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// BlobID returns the id under which a SHA-1 repository stores content.
func BlobID(content []byte) string {
	id, _ := BlobIDLike("", bytes.NewReader(content), int64(len(content))) // reading memory cannot fail
	return id
}

// BlobIDLike returns the id of size bytes of content, by the hash that made the id like.
func BlobIDLike(like string, content io.Reader, size int64) (string, error) {
	h := sha1.New()
	if len(like) == 2*sha256.Size {
		h = sha256.New()
	}
	fmt.Fprintf(h, "blob %d\x00", size)
	if _, err := io.CopyN(h, content, size); err != nil {
		return "", err
	}
	return hex.EncodeToString(h.Sum(nil)), nil
}

// BlobIDs returns the ids that a repository may have for a file's content: as it
// is, and with its line endings converted. like is any id of that repository.
func BlobIDs(like string, content []byte) (ids []string) {
	for _, text := range [][]byte{content, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))} {
		id, _ := BlobIDLike(like, bytes.NewReader(text), int64(len(text))) // reading memory cannot fail
		ids = append(ids, id)
	}
	return ids
}

// NullID returns an id of all zeros, as long as the repository's ids are.
func (w Worktree) NullID() string {
	if Config(filepath.Join(w.Common, "config"))["extensions.objectformat"] == "sha256" {
		return strings.Repeat("0", 2*sha256.Size)
	}
	return strings.Repeat("0", 2*sha1.Size)
}
