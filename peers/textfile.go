package peers

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readStart reads the beginning of a text file, without any byte order mark.
func readStart(file string, limit int64) ([]byte, fs.FileInfo, error) {
	source, err := os.Open(file)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return nil, nil, err
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), limit))
	return text, info, err
}
