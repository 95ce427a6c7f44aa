package gate

import (
	"errors"
	"os"

	"github.com/belay-dev/belay/internal/state/store"
)

// Caches are directories of text read from repositories. Any erasure removes
// them whole, since a repository may have lost the text since.
type Caches []string

// Remove deletes the directories.
func (c Caches) Remove() (err error) {
	for _, dir := range c {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

func removeCachesIfErased(s *store.Store, caches Caches) error {
	unfinished, err := store.Read(s, (*store.Tx).Erasures)
	if err != nil || len(unfinished) == 0 {
		return err
	}
	return caches.Remove()
}
