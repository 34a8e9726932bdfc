package peers

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	keyVariable = "FABSCOPE_KEY"
	maxKeyFile  = 64 << 10
)

// LoadKey reads the key from file, if one is named; else from $FABSCOPE_KEY;
// else from fabscope/key in the user's config folder, which it makes on first use.
func LoadKey(file string) (Key, error) {
	if file != "" {
		key, err := readKeyFile(file)
		if _, notKey := ParseKey(file); notKey == nil && errors.Is(err, fs.ErrNotExist) {
			return Key{}, errors.New("--key-file was given a key, not a file's name; put the key in a file, or in " + keyVariable)
		}
		return key, err
	}
	if text := os.Getenv(keyVariable); text != "" {
		key, err := ParseKey(text)
		if err != nil {
			return Key{}, fmt.Errorf("%s: %w", keyVariable, err)
		}
		return key, nil
	}
	return usersKey()
}

func usersKey() (Key, error) {
	const remedy = "set XDG_CONFIG_HOME to a folder that you can write, or give a key with " + keyVariable + " or --key-file"
	folder, err := os.UserConfigDir()
	if err != nil {
		return Key{}, fmt.Errorf("there is no folder for the cluster key: %w; %s", err, remedy)
	}
	file := filepath.Join(folder, "fabscope", "key")
	if _, err := os.Stat(file); err != nil {
		if err := createKeyFile(file); err != nil {
			return Key{}, fmt.Errorf("cannot make the cluster key %s: %w; %s", Printable(file), rootCause(err), remedy)
		}
	}
	return readKeyFile(file)
}

// createKeyFile publishes a finished file by a hard link. Unlike a rename, a link
// never replaces, so of many nodes that share a home folder exactly one wins.
func createKeyFile(file string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), ".key-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	_, err = fmt.Fprintln(draft, NewKey())
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func readKeyFile(file string) (Key, error) {
	text, info, err := readStart(file, maxKeyFile+1)
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the key file %s: %w; give --key-file a file that holds what `fabscope key` prints", Printable(file), rootCause(err))
	}
	if len(text) > maxKeyFile {
		return Key{}, fmt.Errorf("the key file %s is over %d KiB, too large for a key; %s", Printable(file), maxKeyFile>>10, keyRemedy)
	}
	key, err := ParseKey(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("key file %s: %w", Printable(file), err)
	}
	// A pipe, as from --key-file <(...), has modes that nobody chose.
	if mode := info.Mode(); mode.IsRegular() && mode.Perm()&0o066 != 0 {
		return Key{}, fmt.Errorf("other users can read or change the key file %s (mode %04o); run `chmod 600 %s`", Printable(file), mode.Perm(), Printable(Quote(file)))
	}
	return key, nil
}
