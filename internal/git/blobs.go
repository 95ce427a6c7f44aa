package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

// ReadBlobs reads blobs by their ids, and calls each with the index, size and
// contents of those that the repository holds. A blob of more than limit bytes
// comes without contents. The contents are valid only during the call.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, limit int, each func(i, size int, data []byte)) error {
	return r.readBlobs(ctx, ids, limit, 0, each)
}

// ReadBlobStarts is [Repo.ReadBlobs], but a larger blob comes with its first limit bytes.
func (r *Repo) ReadBlobStarts(ctx context.Context, ids []string, limit int, each func(i, size int, data []byte)) error {
	return r.readBlobs(ctx, ids, limit, limit, each)
}

func (r *Repo) readBlobs(ctx context.Context, ids []string, limit, start int, each func(i, size int, data []byte)) error {
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	var complaint bytes.Buffer
	cmd := exec.CommandContext(running, "git", "cat-file", "--batch", "--buffer")
	cmd.Dir, cmd.Env, cmd.WaitDelay = r.dir, r.env, time.Second
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(ids, "\n")+"\n"), &complaint
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return failure(ctx, cmd, "cat-file", "", err)
	}
	if err = readBatch(bufio.NewReaderSize(out, 64<<10), len(ids), limit, start, each); err != nil {
		cancel()
	}
	err = errors.Join(err, cmd.Wait())
	return failure(ctx, cmd, "cat-file", complaint.String(), err)
}

func readBatch(out *bufio.Reader, n, limit, start int, each func(i, size int, data []byte)) error {
	var data []byte
	for i := range n {
		header, err := out.ReadString('\n')
		if err != nil {
			return err
		}
		fields := strings.Fields(header)
		if len(fields) != 3 || fields[2] == "missing" {
			continue // "NAME missing", and a name may have blanks
		}
		size, err := strconv.Atoi(fields[2])
		if err != nil {
			return err
		}
		kept := size
		if size > limit {
			kept = start
		}
		data = append(data[:0], make([]byte, kept)...)
		if _, err := io.ReadFull(out, data); err != nil {
			return err
		}
		if _, err := out.Discard(size - kept + len("\n")); err != nil {
			return err
		}
		each(i, size, data)
	}
	return nil
}
