package vault

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// A file of more than ChunkSize bytes has a list of its chunks, in the file
// SUM.chunks. Its bytes are in a clone named SUM or, failing that, in one copy
// for each chunk. The list also tells what two clones share.
const (
	ChunkSize  = 1 << 20
	listSuffix = ".chunks"
)

type chunk struct {
	Sum  string `json:"sum"`
	Size int64  `json:"size"`
}

func (v *Vault) chunksOf(sum string) (chunks []chunk, err error) {
	text, err := os.ReadFile(v.path(sum + listSuffix))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrGone
	case err == nil && json.Unmarshal(text, &chunks) != nil:
		return nil, ErrDamaged
	}
	return chunks, err
}

// filesOf returns the names of the files that may hold a part of a copy.
func (v *Vault) filesOf(sum string) []string {
	names := []string{sum}
	if chunks, err := v.chunksOf(sum); err == nil {
		names = append(names, sum+listSuffix)
		for _, c := range chunks {
			names = append(names, c.Sum)
		}
	}
	return names
}

// PutFile stores the first size bytes of a large file, and returns their name.
func (b *Batch) PutFile(ctx context.Context, f *os.File, size int64) (string, error) {
	temp := b.temp()
	if clone(f, temp) != nil {
		return b.putChunks(ctx, io.NewSectionReader(f, 0, size))
	}
	var sum string
	err := errors.Join(os.Chmod(temp, 0o600), os.Truncate(temp, size), os.Chtimes(temp, time.Time{}, time.Now()))
	if err == nil {
		err = withFile(temp, func(f *os.File) (err error) {
			sum, err = b.putList(ctx, f, func(string, []byte) error { return nil })
			return err
		})
	}
	if err != nil {
		return "", errors.Join(err, removeIfExists(temp))
	}
	b.vault.added.Add(size)
	return sum, b.commit(temp, sum)
}

// putChunks stores all that r holds in chunks, and returns its name. If it
// fails, the chunks that it added are taken away again.
func (b *Batch) putChunks(ctx context.Context, r io.Reader) (string, error) {
	added := map[string]time.Time{}
	sum, err := b.putList(ctx, r, func(name string, data []byte) error {
		isNew, err := b.put(name, data)
		if isNew {
			added[name] = time.Now()
		}
		return err
	})
	if err != nil {
		for name, at := range added {
			delete(b.paths, b.vault.path(name))
			err = errors.Join(err, b.vault.remove(name, at))
		}
	}
	return sum, err
}

// putList passes each chunk of r to each, and stores the list of them.
func (b *Batch) putList(ctx context.Context, r io.Reader, each func(sum string, data []byte) error) (string, error) {
	var chunks []chunk
	whole, buffer := sha256.New(), make([]byte, ChunkSize)
	for {
		n, err := io.ReadFull(r, buffer)
		if err == io.EOF {
			break
		}
		if err != nil && err != io.ErrUnexpectedEOF {
			return "", err
		}
		c := chunk{Sum: Sum(buffer[:n]), Size: int64(n)}
		if err := errors.Join(ctx.Err(), each(c.Sum, buffer[:n])); err != nil {
			return "", err
		}
		whole.Write(buffer[:n])
		chunks = append(chunks, c)
	}
	sum := hex.EncodeToString(whole.Sum(nil))
	list, _ := json.Marshal(chunks) // it is plain data
	_, err := b.put(sum+listSuffix, list)
	return sum, err
}
