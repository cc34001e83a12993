package match

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/decls"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// typeChecker follows a kind's schema through an expression. CEL's own checker would take objects
// for structs, and refuse what works on the maps that they are: size(self.spec), 'a' in self.spec.
type typeChecker struct {
	tree      *ast.AST
	functions map[string]*decls.FunctionDecl
	mistakes  []error
}

// typed is what is known of a value. A nil schema may be anything.
type typed struct {
	schema *kinds.Schema
	// path says where in the object the value comes from, if it does.
	path string
}

type scope map[string]typed

// Schemas of values that no object holds, told apart by address.
var (
	emptyList = &kinds.Schema{Type: kinds.List}
	// nonJSON is a timestamp, a duration, bytes or the like, which equals no field.
	nonJSON = &kinds.Schema{}
)

var scalarSchemas = map[types.Kind]*kinds.Schema{
	types.StringKind: {Type: kinds.String}, types.BoolKind: {Type: kinds.Boolean},
	types.IntKind: {Type: kinds.Number}, types.UintKind: {Type: kinds.Number}, types.DoubleKind: {Type: kinds.Number},
	types.BytesKind: nonJSON, types.TimestampKind: nonJSON, types.DurationKind: nonJSON,
}

func schemaOfType(t *types.Type) *kinds.Schema {
	switch {
	case t.Kind() == types.ListKind:
		return &kinds.Schema{Type: kinds.List, Element: schemaOfType(t.Parameters()[0])}
	case t.Kind() == types.MapKind:
		return &kinds.Schema{Type: kinds.Map}
	case t.TypeName() == "kubernetes.Quantity":
		return nonJSON
	}
	return scalarSchemas[t.Kind()]
}

// shapes is a set of the forms that a value can have. Values of different forms are never equal.
type shapes uint8

const (
	textShape shapes = 1 << iota
	numberShape
	booleanShape
	listShape
	mapShape
	otherShape
	anyShape = otherShape<<1 - 1
)

func shapesOf(schema *kinds.Schema) shapes {
	switch {
	case schema == nonJSON:
		return otherShape
	case schema.Is(kinds.Any):
		return anyShape
	case schema.Is(kinds.String) || schema.AlwaysText:
		return textShape
	case schema.Is(kinds.Integer), schema.Is(kinds.Number):
		return numberShape
	case schema.Is(kinds.Boolean):
		return booleanShape
	case schema.Is(kinds.List):
		return listShape
	case schema.Is(kinds.Object), schema.Is(kinds.Map):
		return mapShape
	}
	return textShape | numberShape
}

func (t typed) String() string {
	what := "anything"
	switch {
	case t.schema == nonJSON:
		what = "a time, a quantity or bytes"
	case t.schema.Is(kinds.Quantity) && t.schema.AlwaysText:
		what = "text, for quantity() to read"
	case t.schema != nil:
		what = t.schema.Type.String()
	}
	if t.path == "" {
		return what
	}
	return t.path + " (" + what + ")"
}

func (t typed) item() typed {
	if t.path != "" {
		t.path += "[]"
	}
	return typed{t.schema.Item(), t.path}
}

func listOf(item typed) typed {
	return typed{schema: &kinds.Schema{Type: kinds.List, Element: item.schema}}
}

// either describes a value that is one of two.
func either(a, b typed) typed {
	switch {
	case a.schema == b.schema, b.schema == emptyList && a.schema.Is(kinds.List):
		return a
	case a.schema == emptyList && b.schema.Is(kinds.List):
		return b
	case a.schema.Is(kinds.List) && b.schema.Is(kinds.List):
		return listOf(either(a.item(), b.item()))
	case a.schema.Is(kinds.String) && b.schema.Is(kinds.String):
		return typed{scalarSchemas[types.StringKind], a.path}
	case shapesOf(a.schema) == shapesOf(b.schema) && shapesOf(a.schema) != mapShape:
		return a
	}
	return typed{}
}

func checkTypes(tree *ast.AST, functions map[string]*decls.FunctionDecl, schema *kinds.Schema) error {
	c := &typeChecker{tree: tree, functions: functions}
	c.expression(tree.Expr(), scope{"self": {schema: schema}})
	return errors.Join(c.mistakes...)
}

func (c *typeChecker) add(format string, args ...any) {
	err := fmt.Errorf("in the CEL, "+format, args...)
	if len(c.mistakes) < maxProblems && !slices.ContainsFunc(c.mistakes, func(other error) bool { return other.Error() == err.Error() }) {
		c.mistakes = append(c.mistakes, err)
	}
}

func (c *typeChecker) expression(e ast.Expr, names scope) typed {
	switch e.Kind() {
	case ast.IdentKind:
		return names[e.AsIdent()]
	case ast.SelectKind:
		field := c.field(c.expression(e.AsSelect().Operand(), names), e.AsSelect().FieldName())
		if !e.AsSelect().IsTestOnly() {
			return field
		}
	case ast.CallKind:
		return c.call(e, names)
	case ast.ComprehensionKind:
		return c.loop(e.AsComprehension(), names)
	case ast.ListKind:
		list := typed{schema: emptyList}
		for _, element := range e.AsList().Elements() {
			list = either(list, listOf(c.expression(element, names)))
		}
		return list
	case ast.MapKind:
		for _, entry := range e.AsMap().Entries() {
			c.expression(entry.AsMapEntry().Key(), names)
			c.expression(entry.AsMapEntry().Value(), names)
		}
	}
	return typed{schema: schemaOfType(c.tree.GetType(e.ID()))}
}

func (c *typeChecker) field(of typed, name string) typed {
	field, known := of.schema.Field(name)
	switch {
	case strings.Contains(name, standIn):
	case of.schema.Is(kinds.List) && of.path != "":
		c.add("%s is a list: pick an item, as in %s[0].%s", of.path, of.path, name)
	case of.schema.Is(kinds.Object) && !known:
		c.add("%w", unknownField(of.schema, of.path, name))
	case !known:
		c.add("%s is %s, and has no field %q", cmp.Or(of.path, "a value"), of.schema.Type, name)
	case impossibleKey(of.path, name) != "":
		c.add("%s", impossibleKey(of.path, name))
	}
	return typed{field.Schema, diff.Field(of.path, name)}
}

// loop follows any macro: all, exists, map, filter and the rest expand to one.
func (c *typeChecker) loop(loop ast.ComprehensionExpr, names scope) typed {
	over := c.expression(loop.IterRange(), names)
	var key, value typed
	switch shapesOf(over.schema) {
	case listShape:
		key, value = typed{schema: scalarSchemas[types.IntKind]}, over.item()
		if !loop.HasIterVar2() {
			key = value
		}
	case mapShape:
		if over.path != "" {
			key, value = typed{schema: scalarSchemas[types.StringKind]}, typed{over.schema.Element, over.path + "[]"}
		}
	case anyShape:
	default:
		c.add("a macro takes a list or a map, not %s", over)
	}
	inner := maps.Clone(names)
	inner[loop.AccuVar()] = c.expression(loop.AccuInit(), names)
	inner[loop.IterVar()], inner[loop.IterVar2()] = key, value
	after := maps.Clone(names)
	after[loop.AccuVar()] = c.expression(loop.LoopStep(), inner)
	return c.expression(loop.Result(), after)
}

func operandsOf(call ast.CallExpr) []ast.Expr {
	if call.IsMemberFunction() {
		return append([]ast.Expr{call.Target()}, call.Args()...)
	}
	return call.Args()
}

func textOf(e ast.Expr) (text string, isText bool) {
	if e.Kind() == ast.LiteralKind {
		text, isText = e.AsLiteral().Value().(string)
	}
	return text, isText
}

// call takes an optional value for the value that it may hold.
func (c *typeChecker) call(e ast.Expr, names scope) typed {
	name, operands := e.AsCall().FunctionName(), operandsOf(e.AsCall())
	args := make([]typed, len(operands))
	for i, operand := range operands {
		args[i] = c.expression(operand, names)
	}
	if why := tautology(name, operands); why != "" {
		c.add("%s, and so checks nothing", why)
	}
	if name == operators.Equals || name == operators.NotEquals || name == operators.In {
		c.choice(args[0], operands[1])
		c.choice(args[1], operands[0])
	}
	switch name {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return c.index(args[0], args[1], operands[1])
	case operators.Equals, operators.NotEquals, "sets.contains", "sets.intersects", "sets.equivalent":
		c.comparison(args[0], args[1])
	case operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals:
		c.comparison(args[0], args[1])
	case operators.In:
		c.membership(args[0], args[1], operands[0])
	case operators.Conditional:
		return either(args[1], args[2])
	case "or", "orValue":
		if operands[1].Kind() == ast.MapKind && operands[1].AsMap().Size() == 0 && shapesOf(args[0].schema) == mapShape {
			return args[0]
		}
		return either(args[0], args[1])
	case "optional.of", "optional.ofNonZeroValue", "value":
		return args[0]
	default:
		c.overload(name, args)
	}
	if len(args) > 0 && args[0].schema.Is(kinds.List) {
		switch name {
		case operators.Add:
			return either(args[0], args[1])
		case "first", "last", "min", "max":
			return args[0].item()
		case "distinct", "reverse", "slice", "sort", "@sortByAssociatedKeys":
			return args[0]
		case "flatten":
			if len(args) == 1 && args[0].item().schema.Is(kinds.List) {
				return args[0].item()
			}
		case "indexOf", "lastIndexOf":
			c.comparison(args[0].item(), args[1])
		}
	}
	// Where several overloads fit a dynamic argument, the checker's type for the result is a guess.
	if len(c.tree.GetOverloadIDs(e.ID())) > 1 && c.tree.GetType(e.ID()).Kind() == types.ListKind {
		return typed{}
	}
	return typed{schema: schemaOfType(c.tree.GetType(e.ID()))}
}

// tautology says why a comparison is true of any object that has its fields, or returns "".
func tautology(operator string, operands []ast.Expr) string {
	if !slices.Contains([]string{operators.Equals, operators.GreaterEquals, operators.LessEquals}, operator) {
		return ""
	}
	left, leftFromSelf := pathOf(operands[0])
	right, rightFromSelf := pathOf(operands[1])
	if leftFromSelf && rightFromSelf && left == right && !strings.Contains(left, standIn) {
		return cmp.Or(left, "self") + " is compared with itself"
	}
	return ""
}

func (c *typeChecker) index(of, key typed, written ast.Expr) typed {
	name, isText := textOf(written)
	switch {
	case isText:
		return c.field(of, name)
	case of.schema.Is(kinds.List) && of.path != "" && written.Kind() == ast.LiteralKind:
		return typed{of.schema.Item(), fmt.Sprintf("%s[%v]", of.path, written.AsLiteral().Value())}
	case of.schema.Is(kinds.List):
		return of.item()
	case of.path == "":
	case shapesOf(of.schema)&mapShape == 0, shapesOf(of.schema) == mapShape && shapesOf(key.schema)&textShape == 0:
		c.add("%s cannot be indexed by %s", of, key)
	case of.schema.Is(kinds.Map):
		return typed{of.schema.Element, of.path + "[]"}
	}
	return typed{}
}

func (c *typeChecker) comparison(a, b typed) {
	if shapesOf(a.schema)&shapesOf(b.schema) == 0 {
		c.add("%s is compared with %s, and the two are never equal", a, b)
	} else if a.schema.Is(kinds.List) && b.schema.Is(kinds.List) {
		c.comparison(a.item(), b.item())
	}
}

// choice records a literal that misspells one of the few values that a field can have.
func (c *typeChecker) choice(field typed, written ast.Expr) {
	const shortest = 4 // A shorter word is near to any other.
	for _, element := range written.AsList().Elements() {
		c.choice(field, element)
	}
	text, _ := textOf(written)
	if !field.schema.Is(kinds.String) || len(text) < shortest || strings.Contains(text, standIn) || slices.Contains(field.schema.Enum, text) {
		return
	}
	if hint := suggest.Hint(text, field.schema.Enum); hint != "" {
		c.add("%s is never %q%s", field.path, text, hint)
	}
}

func (c *typeChecker) membership(member, of typed, written ast.Expr) {
	name, isText := textOf(written)
	switch shapes := shapesOf(of.schema); {
	case shapes == listShape:
		c.comparison(member, of.item())
	case shapes == mapShape && isText:
		c.field(of, name)
	case shapes == mapShape && of.path != "" && shapesOf(member.schema)&textShape == 0:
		c.add("the keys of %s are text, not %s", of.path, member)
	case shapes&mapShape == 0:
		c.add("in takes a list or a map, not %s", of)
	}
}

// overload records a call that no form of the function takes.
func (c *typeChecker) overload(name string, args []typed) {
	fits := func(overload *decls.OverloadDecl) bool {
		return slices.EqualFunc(overload.ArgTypes(), args, func(wanted *types.Type, arg typed) bool {
			return shapesOf(schemaOfType(wanted))&shapesOf(arg.schema) != 0
		})
	}
	if function := c.functions[name]; function == nil || slices.ContainsFunc(function.OverloadDecls(), fits) {
		return
	}
	described := make([]string, len(args))
	for i, arg := range args {
		described[i] = arg.String()
	}
	if symbol, isOperator := operators.FindReverse(name); isOperator {
		name = symbol
	}
	c.add("%s does not take %s", name, strings.Join(described, " and "))
}
