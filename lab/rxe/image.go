package rxe

import (
	"embed"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"fabscope/lab/internal/cache"
)

var (
	//go:embed scripts/image
	imageSources embed.FS
	//go:embed scripts/boot.sh
	bootScript []byte
	// The nodes run the host's programs, so this lists theirs as well as what boots them.
	//go:embed scripts/packages
	packageList string
)

var image = cache.Recipe{Name: "rxe", Sources: imageSources, Script: "scripts/image/build.sh"}

// Available says why this machine cannot boot a lab, or returns nil.
func Available() error {
	packages := strings.Fields(packageList)
	if _, err := exec.LookPath("dpkg-query"); err != nil || runtime.GOARCH != "amd64" {
		return fmt.Errorf("the lab needs Debian on amd64, with %s", strings.Join(packages, " "))
	}
	var missing []string
	for _, name := range packages {
		// An unknown package is an error with no output.
		status, _ := exec.Command("dpkg-query", "-Wf", "${db:Status-Status}", name).Output()
		if !strings.HasPrefix(string(status), "installed") {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return fmt.Errorf("the lab lacks %s: run make packages", strings.Join(missing, " "))
	}
	return nil
}
