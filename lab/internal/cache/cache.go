// Package cache keeps what the lab builds in the user's cache folder, keyed by its recipe.
package cache

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Recipe says how to fill a folder.
type Recipe struct {
	Name    string
	Sources fs.FS
	// Script is one of Sources. Bash runs it in a scratch copy of them, with the folder to fill as $1.
	Script string
	// Inputs are the files of this machine whose change calls for a new build.
	Inputs []string
}

// Build returns the recipe's folder, and fills it first unless some process already has.
func (r Recipe) Build(ctx context.Context) (string, error) {
	dir, err := r.folder()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return "", err
	}
	lock, err := os.Create(dir + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	return dir, r.fill(ctx, dir)
}

func (r Recipe) folder() (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.New()
	err = fs.WalkDir(r.Sources, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(r.Sources, path)
		fmt.Fprintf(key, "%s %q", path, text)
		return err
	})
	if err != nil {
		return "", err
	}
	for _, path := range r.Inputs {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		key.Write(text)
	}
	return filepath.Join(root, "fabscope-lab", fmt.Sprintf("%s-%.8x", r.Name, key.Sum(nil))), nil
}

func (r Recipe) fill(ctx context.Context, dir string) error {
	work, err := os.MkdirTemp(filepath.Dir(dir), "work-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	product := filepath.Join(work, "product")
	if err := os.Mkdir(product, 0o755); err != nil {
		return err
	}
	if err := os.CopyFS(work, r.Sources); err != nil {
		return err
	}
	script := exec.CommandContext(ctx, "bash", filepath.Base(r.Script), product)
	script.Dir = filepath.Join(work, filepath.Dir(r.Script))
	if output, err := script.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", r.Name, err, output)
	}
	return os.Rename(product, dir)
}
