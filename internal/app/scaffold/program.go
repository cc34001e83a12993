package scaffold

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

var (
	modulePath = regexp.MustCompile(`(?m)^module\s+"?([^\s"]+)`)
	// flagFunction matches the functions of flag and pflag that define a flag with a value.
	flagFunction = regexp.MustCompile(`^(String|Int|Int32|Int64|Uint|Uint16|Bool|Duration)(Var)?(P)?$`)
)

// program is what the source of a main package, and of its module's packages that it imports, shows.
type program struct {
	dir   string
	flags map[string]flagDefault
	// imports and texts are sets: of import paths, and of string literals.
	imports, texts map[string]bool
}

// flagDefault has no value when that is not a literal.
type flagDefault struct {
	value string
	off   bool
}

func (p *program) usesControllerRuntime() bool {
	return p.imports["sigs.k8s.io/controller-runtime"] || p.imports["sigs.k8s.io/controller-runtime/pkg/manager"]
}

// findProgram sets what is run: the named package, or else the main package that fits the container best.
func (c *controller) findProgram(repo *repository, named string, container corev1.Container) (*program, error) {
	source := &goSource{repo: repo, files: map[string][]*ast.File{}}
	if named != "" {
		dir := repo.relative(named)
		if path.Ext(dir) == ".go" {
			dir = path.Dir(dir)
		}
		switch {
		case repo.has(dir) && !source.isMain(dir):
			return nil, fmt.Errorf("--go: %s has no main package", named)
		case repo.has(dir):
			c.goPackage = local(dir)
		case strings.HasPrefix(named, ".") || strings.HasPrefix(named, "-") || filepath.IsAbs(named):
			return nil, fmt.Errorf("--go: there is no folder %s", named)
		default:
			c.goPackage = named
		}
		return source.read(dir), nil
	}

	var mains []*program
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(scenario.Each(repo.sources, path.Dir)))) {
		if source.isMain(dir) {
			mains = append(mains, source.read(dir))
		}
	}
	if len(mains) == 0 || repo.has("watches.yaml") && !slices.ContainsFunc(mains, (*program).usesControllerRuntime) {
		return c.findPlayer(repo)
	}
	fit := func(p *program) int { return p.fit(container) }
	if bestFirst(mains, fit); len(mains) > 1 && fit(mains[0]) == fit(mains[1]) {
		return nil, fmt.Errorf("the controller may be %s or %s; name it with --go", local(mains[0].dir), local(mains[1].dir))
	}
	c.goPackage = local(mains[0].dir)
	return mains[0], nil
}

// fit says how likely it is that a container runs the program.
func (p *program) fit(container corev1.Container) int {
	base := path.Base(p.dir)
	image, _, _ := strings.Cut(path.Base(container.Image), ":")
	words := slices.Concat(container.Command, container.Args)
	score := points(8, p.usesControllerRuntime() || p.imports["k8s.io/client-go/tools/cache"] || p.imports["k8s.io/client-go/util/workqueue"]) +
		points(6, p.dir == "." || p.dir == "cmd") + points(6, len(words) > 0 && path.Base(words[0]) == base) +
		points(3, base == image) + points(2, base == container.Name) + points(2, controllerWord.MatchString(base)) +
		points(1, p.dir == "cmd") - points(20, aside.MatchString(p.dir))
	for _, word := range words {
		name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
		_, defined := p.flags[name]
		score += points(3, defined)
	}
	return score
}

// findPlayer handles operator-sdk's projects with no Go code, which a stock program runs.
func (c *controller) findPlayer(repo *repository) (*program, error) {
	if !repo.has("watches.yaml") {
		return nil, fmt.Errorf("found no Go main package; name one with --go, or write %s by hand, with the command that starts the controller", projectFile)
	}
	name := "ansible-operator"
	if repo.has("helm-charts") {
		name = "helm-operator"
	}
	if repo.has("bin/" + name) {
		name = "bin/" + name
	} else {
		repo.notef("%s must be in PATH.", name)
	}
	c.command = []string{name, "run"}
	return &program{
		flags:   map[string]flagDefault{"health-probe-bind-address": {}, "metrics-bind-address": {}},
		imports: map[string]bool{"sigs.k8s.io/controller-runtime": true},
	}, nil
}

// goSource parses a repository's packages, each once.
type goSource struct {
	repo  *repository
	files map[string][]*ast.File
}

// built lists the files of a folder that this machine would compile.
func (s *goSource) built(dir string) (paths []string) {
	found, _ := build.Default.ImportDir(s.repo.path(dir), 0) // With an error, it still lists what it could read.
	for _, name := range slices.Concat(found.GoFiles, found.CgoFiles) {
		paths = append(paths, filepath.Join(found.Dir, name))
	}
	return paths
}

func (s *goSource) isMain(dir string) bool {
	found, _ := build.Default.ImportDir(s.repo.path(dir), 0)
	return found.IsCommand()
}

func (s *goSource) parse(dir string) []*ast.File {
	files, known := s.files[dir]
	if !known {
		for _, name := range s.built(dir) {
			if file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution); err == nil {
				files = append(files, file)
			}
		}
		s.files[dir] = files
	}
	return files
}

// module returns the folder and the path of the module that holds a folder.
func (s *goSource) module(dir string) (top, name string) {
	for top = s.repo.path(dir); ; top = filepath.Dir(top) {
		text, _ := os.ReadFile(filepath.Join(top, "go.mod"))
		if found := modulePath.FindSubmatch(text); found != nil {
			return s.repo.relative(top), string(found[1])
		}
		if top == filepath.Dir(top) {
			return "", ""
		}
	}
}

func (s *goSource) read(dir string) *program {
	p := &program{dir: dir, flags: map[string]flagDefault{}, imports: map[string]bool{}, texts: map[string]bool{}}
	top, module := s.module(dir)
	for pending := []string{dir}; len(pending) > 0; pending = pending[1:] {
		for _, file := range s.parse(pending[0]) {
			definesFlags := false
			for _, spec := range file.Imports {
				imported := literal(spec.Path)
				if below, inModule := strings.CutPrefix(imported+"/", module+"/"); inModule && !p.imports[imported] {
					pending = append(pending, path.Join(top, below))
				}
				p.imports[imported] = true
				definesFlags = definesFlags || slices.Contains([]string{"flag", "pflag", "cobra"}, path.Base(imported))
			}
			for node := range ast.Preorder(file) {
				if text, isLiteral := node.(*ast.BasicLit); isLiteral {
					p.texts[literal(text)] = true
				} else if call, isCall := node.(*ast.CallExpr); isCall && definesFlags {
					p.addFlag(call)
				}
			}
		}
	}
	return p
}

func (p *program) addFlag(call *ast.CallExpr) {
	selector, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod {
		return
	}
	form := flagFunction.FindStringSubmatch(selector.Sel.Name)
	if form == nil {
		return
	}
	nameAt := points(1, form[2] != "")
	valueAt := nameAt + 1 + points(1, form[3] != "")
	if len(call.Args) != valueAt+2 || literal(call.Args[nameAt]) == "" {
		return
	}
	_, isLiteral := call.Args[valueAt].(*ast.BasicLit)
	value := literal(call.Args[valueAt])
	if _, known := p.flags[literal(call.Args[nameAt])]; !known {
		p.flags[literal(call.Args[nameAt])] = flagDefault{value: value, off: isLiteral && (value == "" || value == "0") || form[1] == "Bool" || form[1] == "Duration"}
	}
}

// literal returns the text of a string or a number, and "" for any other expression.
func literal(expression ast.Expr) string {
	basic, isLiteral := expression.(*ast.BasicLit)
	if !isLiteral {
		return ""
	}
	if text, err := strconv.Unquote(basic.Value); err == nil {
		return text
	}
	return basic.Value
}
