package compat

import (
	"fmt"
	"go/types"
	"path"
	"reflect"
	"slices"
	"strings"
)

const module = "github.com/rehearse/rehearse"

// unpromised are the types whose methods docs/go.md calls Rehearse's own; for Mock that goes for its
// fields too. Such members are listed all the same, unless they need a type that users cannot name.
var unpromised = []string{
	"rehearse.Backend", "rehearse.Mock",
	"rehearse.Fault", "rehearse.Mail", "rehearse.Reply", "rehearse.Route", "rehearse.Trigger", "rehearse.Waiver",
}

func isOurs(pkg *types.Package) bool {
	return pkg != nil && strings.HasPrefix(pkg.Path()+"/", module+"/")
}

func publicName(object types.Object) string {
	return strings.TrimPrefix(object.Pkg().Path(), path.Dir(module)+"/") + "." + object.Name()
}

// apiLister lists an API with no internal name in it, so that internal types can move. A type goes
// by its public name or alias. One that has none is hidden: it is written <1>, and is listed under
// each public place that leads to it. Structs that only hidden ones lead to are left out, or they
// would bring in the whole engine.
type apiLister struct {
	features listing
	names    map[*types.TypeName]string
	// inHidden says that a hidden type is being listed.
	inHidden bool
}

// listAPI lists the packages. Given a release's listing, it calls types only by names that the release had.
func listAPI(packages []*types.Package, release listing) listing {
	l := &apiLister{features: listing{}, names: map[*types.TypeName]string{}}
	var objects []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				objects = append(objects, object)
			}
		}
	}
	slices.SortFunc(objects, func(a, b types.Object) int { return strings.Compare(publicName(a), publicName(b)) })
	for _, object := range objects {
		_, isType := object.(*types.TypeName)
		named, isNamed := types.Unalias(object.Type()).(*types.Named)
		if isType && isNamed && isOurs(named.Obj().Pkg()) && l.names[named.Obj()] == "" &&
			(release == nil || release[publicName(object)+": type"]) {
			l.names[named.Obj()] = publicName(object)
		}
	}
	for _, object := range objects {
		l.object(object)
	}
	return l.features
}

func (l *apiLister) object(object types.Object) {
	name := publicName(object)
	switch object := object.(type) {
	case *types.Const:
		l.feature(name, "const ", object.Type())
		l.features.add(name, "value %s", object.Val().ExactString())
	case *types.Var:
		l.feature(name, "var ", object.Type())
	case *types.Func:
		l.feature(name, "", object.Type())
	case *types.TypeName:
		l.features.add(name, "type")
		if named, isNamed := types.Unalias(object.Type()).(*types.Named); isNamed && l.names[named.Obj()] == name {
			l.members(name, named)
		} else {
			l.feature(name, "the same as ", object.Type())
		}
	}
}

// feature lists something that has a type, and the hidden types in that.
func (l *apiLister) feature(subject, prefix string, of types.Type) {
	speller := typeSpeller{names: l.names}
	l.features.add(subject, "%s%s", prefix, speller.spell(of))
	for i, hidden := range speller.hidden {
		name := fmt.Sprintf("%s<%d>", subject, i+1)
		if !l.inHidden {
			l.inHidden = true
			l.members(name, hidden)
			l.inHidden = false
		} else if basic, isBasic := hidden.Underlying().(*types.Basic); isBasic {
			l.feature(name, "defined as ", basic)
		}
	}
}

func (l *apiLister) needsHidden(of types.Type) bool {
	speller := typeSpeller{names: l.names}
	speller.spell(of)
	return len(speller.hidden) > 0
}

func (l *apiLister) members(name string, named *types.Named) {
	if named.TypeParams().Len() > 0 {
		l.features.add(name, "takes %s", (&typeSpeller{names: l.names}).typeParameters(named.TypeParams()))
	}
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		l.features.add(name, "struct")
		if types.Comparable(named) {
			l.features.add(name, "comparable")
		}
		l.fields(name, underlying, "field ")
	case *types.Interface:
		l.features.add(name, "interface")
		l.implementation(name, underlying)
	default:
		l.feature(name, "defined as ", underlying)
	}

	ownMethods := slices.Contains(unpromised, name) || l.names[named.Obj()] == ""
	ofValue := types.NewMethodSet(named)
	all := types.NewMethodSet(types.NewPointer(named))
	if types.IsInterface(named) {
		all = ofValue
	}
	for selection := range all.Methods() {
		method := selection.Obj()
		if !method.Exported() || ownMethods && l.needsHidden(method.Type()) || comesWithForeignField(named, selection) {
			continue
		}
		l.feature(name+"."+method.Name(), "method ", method.Type())
		if all != ofValue && ofValue.Lookup(method.Pkg(), method.Name()) != nil {
			l.features.add(name+"."+method.Name(), "needs no pointer")
		}
	}
}

// comesWithForeignField is true of the likes of ObjectMeta's methods, which the field's own line covers.
func comesWithForeignField(named *types.Named, method *types.Selection) bool {
	fields, isStruct := named.Underlying().(*types.Struct)
	return isStruct && len(method.Index()) > 1 && fields.Field(method.Index()[0]).Exported() && !isOurs(method.Obj().Pkg())
}

func (l *apiLister) fields(name string, fields *types.Struct, prefix string) {
	for i := range fields.NumFields() {
		field := fields.Field(i)
		subject := name + "." + field.Name()
		if inner, isStruct := field.Type().Underlying().(*types.Struct); isStruct && field.Embedded() && !field.Exported() {
			l.fields(name, inner, "promoted field ")
		}
		if !field.Exported() || name == "rehearse.Mock" && l.needsHidden(field.Type()) {
			continue
		}
		l.feature(subject, prefix, field.Type())
		if field.Embedded() {
			l.features.add(subject, "embedded")
		}
		if key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); key != "" && key != "-" {
			l.features.add(subject, "in JSON %s", key)
		}
	}
}

// implementation puts all the methods of an interface that users can implement on one line, so that
// adding one loses the line.
func (l *apiLister) implementation(name string, methods *types.Interface) {
	var names []string
	for method := range methods.Methods() {
		if !method.Exported() || l.needsHidden(method.Type()) {
			return
		}
		names = append(names, method.Name())
	}
	l.features.add(name, "implemented by {%s}", strings.Join(names, ", "))
}

// typeSpeller writes types with no aliases, names of parameters or internal names.
type typeSpeller struct {
	names  map[*types.TypeName]string
	hidden []*types.Named
}

func (s *typeSpeller) spell(of types.Type) string {
	switch of := types.Unalias(of).(type) {
	case *types.Named:
		return s.named(of)
	case *types.Basic:
		return types.Typ[of.Kind()].Name() // byte is uint8
	case *types.Pointer:
		return "*" + s.spell(of.Elem())
	case *types.Slice:
		return "[]" + s.spell(of.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", of.Len(), s.spell(of.Elem()))
	case *types.Map:
		return "map[" + s.spell(of.Key()) + "]" + s.spell(of.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[of.Dir()] + s.spell(of.Elem())
	case *types.TypeParam:
		return fmt.Sprintf("T%d", of.Index())
	case *types.Signature:
		text := "func" + s.typeParameters(of.TypeParams()) + s.tuple(of.Params(), of.Variadic())
		if of.Results().Len() > 0 {
			text += " " + s.tuple(of.Results(), false)
		}
		return text
	case *types.Struct:
		var fields []string
		for field := range of.Fields() {
			fields = append(fields, field.Name()+" "+s.spell(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		if !of.IsMethodSet() {
			return of.String()
		}
		var methods []string
		for method := range of.Methods() {
			methods = append(methods, method.Name()+" "+s.spell(method.Type()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	default:
		panic(fmt.Sprintf("no spelling for the %T %s", of, of))
	}
}

func (s *typeSpeller) named(of *types.Named) string {
	name := s.names[of.Obj()]
	switch {
	case !isOurs(of.Obj().Pkg()):
		name = types.TypeString(of.Origin(), nil)
		name, _, _ = strings.Cut(name, "[")
	case name == "":
		if !slices.Contains(s.hidden, of) {
			s.hidden = append(s.hidden, of)
		}
		return fmt.Sprintf("<%d>", slices.Index(s.hidden, of)+1)
	}
	var arguments []string
	for argument := range of.TypeArgs().Types() {
		arguments = append(arguments, s.spell(argument))
	}
	return name + bracketed(arguments)
}

func (s *typeSpeller) typeParameters(parameters *types.TypeParamList) string {
	var constraints []string
	for parameter := range parameters.TypeParams() {
		constraints = append(constraints, s.spell(parameter.Constraint()))
	}
	return bracketed(constraints)
}

func (s *typeSpeller) tuple(tuple *types.Tuple, variadic bool) string {
	var items []string
	for variable := range tuple.Variables() {
		items = append(items, s.spell(variable.Type()))
	}
	if variadic {
		items[len(items)-1] = "..." + strings.TrimPrefix(items[len(items)-1], "[]")
	}
	return "(" + strings.Join(items, ", ") + ")"
}

func bracketed(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "[" + strings.Join(items, ", ") + "]"
}
