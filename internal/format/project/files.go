package project

import (
	"path"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// FilesVariable stands for the folder that holds a controller's Files.
const FilesVariable = "FILES"

// checkFiles refuses names that lead out of the folder, and a name that is both a file and a folder.
func (r *reader) checkFiles(files *yamlfile.Node) {
	for _, file := range files.Entries() {
		if !isPlainPath(file.Key) {
			r.Add(file.At, "%q cannot name a file: write a path such as conf/app.yaml or /etc/app.yaml, with no .. and no variable", file.Key)
		}
		for _, other := range files.Entries() {
			if strings.HasPrefix(other.Key, file.Key+"/") {
				r.Add(file.At, "%s is a file here, and a folder in %s", file.Key, other.Key)
				break
			}
		}
	}
}

func isPlainPath(name string) bool {
	return name == path.Clean(name) && name != "." && name != "/" && !strings.HasPrefix(name+"/", "../") && !strings.Contains(name, "${")
}
