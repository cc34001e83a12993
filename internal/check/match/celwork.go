package match

import (
	"fmt"
	"math/bits"
	"net/url"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"
)

// This file bounds the work of an expression without a clock. CEL's own cost limit charges for a
// call once it has returned, which is too late, so here each call is charged before it begins.

const (
	maxIterations = 500_000
	// maxWork counts values read or made, and text by bytesPerUnit.
	maxWork      = 10_000_000
	bytesPerUnit = 8
	// CEL's type checker takes quadratic time in the operations, and exponential time in the maps
	// whose keys are not literals.
	maxOperations   = 2_000
	maxComputedKeys = 8
	maxExpanded     = 1_000_000

	// No expression can spell these names.
	meterName      = "@meter"
	chargeFunction = "@charge"
)

// checkLength refuses an expression that would take too long to parse. Each optMap or optFlatMap
// copies all that stands before it.
func checkLength(expression string) error {
	copies := strings.Count(expression, "optMap") + strings.Count(expression, "optFlatMap")
	if len(expression)<<min(copies, 30) > maxExpanded {
		return fmt.Errorf("the CEL is too large: the limit is %d characters, with the length doubled for each optMap and optFlatMap", maxExpanded)
	}
	return nil
}

// checkSize refuses an expression that would take too long to compile.
func checkSize(tree *ast.AST) error {
	operations, computedKeys := 0, 0
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if kind := e.Kind(); kind == ast.CallKind || kind == ast.ListKind || kind == ast.MapKind {
			operations++
		}
		for _, entry := range e.AsMap().Entries() {
			if entry.AsMapEntry().Key().Kind() != ast.LiteralKind {
				computedKeys++
			}
		}
	}))
	if operations > maxOperations || computedKeys > maxComputedKeys {
		return fmt.Errorf("the CEL is too large: the limit is %d operations, and %d map keys that are not literals", maxOperations, maxComputedKeys)
	}
	return nil
}

// meter counts the work of one evaluation.
type meter struct {
	work, iterations int
	// operands holds the values of the calls that are under way, by the place of each call.
	operands map[int64][]ref.Val
}

func (m *meter) charge(units int) {
	if m.work += units; m.work > maxWork {
		stop("the limit is %d values read or made", maxWork)
	}
}

// chargeProduct cannot overflow.
func (m *meter) chargeProduct(a, b int) { m.charge(min(a, maxWork+1) * min(b, maxWork+1)) }

// stop ends the evaluation in the one way that || and && cannot absorb.
func stop(format string, limit int) {
	panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded, Message: fmt.Sprintf("the CEL does too much work: "+format, limit)})
}

// read charges for a value and all that it holds, and returns the charge.
func (m *meter) read(value ref.Val) int {
	before := m.work
	m.charge(1 + len(textIn(value))/bytesPerUnit)
	switch value := value.(type) {
	case types.Bytes:
		m.charge(len(value) / bytesPerUnit)
	case *types.Optional:
		if value.HasValue() {
			m.read(value.GetValue())
		}
	case traits.Iterable:
		entries, isMap := value.(traits.Mapper)
		for items := value.Iterator(); items.HasNext() == types.True; {
			item := items.Next()
			if m.read(item); isMap {
				m.read(entries.Get(item))
			}
		}
	default:
		if address, isURL := value.Value().(*url.URL); isURL {
			m.charge(len(address.String()))
		}
	}
	return m.work - before
}

func textIn(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func lengthOf(value ref.Val) int {
	if list, isList := value.(traits.Lister); isList {
		length, _ := list.Size().(types.Int)
		return int(length)
	}
	return 0
}

var hugeQuantity = regexp.MustCompile(`^[-+]?[\d.]*[eE][-+]?0*[1-9]\d{3,}$`)

// call charges for reading the operands, and for what the function does beyond that.
func (m *meter) call(function string, operands []ref.Val) {
	first, last := operands[0], operands[len(operands)-1]
	if function == "size" {
		m.charge(len(textIn(first)) / bytesPerUnit)
		return
	}
	size := 0
	for _, operand := range operands {
		size += m.read(operand)
	}
	text, second := textIn(first), textIn(operands[min(1, len(operands)-1)])
	switch function {
	case "lists.range":
		count, _ := first.(types.Int)
		m.chargeProduct(int(max(count, 0)), 1)
	case "distinct":
		m.chargeProduct(lengthOf(first)/2, size)
	case "sets.contains", "sets.intersects", "sets.equivalent":
		m.chargeProduct(min(lengthOf(first), lengthOf(last)), size)
	case "sort", "@sortByAssociatedKeys":
		m.chargeProduct(bits.Len(uint(lengthOf(first))), size)
	case "flatten":
		m.chargeProduct(depthOf(first), size)
	case "indexOf", "lastIndexOf":
		m.chargeProduct(len(text)/bytesPerUnit, len(second))
	case "join":
		m.chargeProduct(lengthOf(first), len(second)/bytesPerUnit)
	case "split":
		m.charge(strings.Count(text, second))
	case "replace":
		m.chargeProduct(strings.Count(text, second), 1+len(textIn(operands[min(2, len(operands)-1)]))/bytesPerUnit)
	case "format", "json.encode", "strings.quote":
		m.chargeProduct(bytesPerUnit, size)
	case "matches", "find", "findAll":
		m.search(text, second, function == "findAll")
	case "quantity", "isQuantity":
		if m.chargeProduct(len(text)/32, len(text)/32); hugeQuantity.MatchString(text) {
			m.charge(maxWork)
		}
	default:
		if _, isTime := first.(types.Timestamp); isTime && second != "" {
			m.charge(500) // The time zone is read from a file.
		}
	}
}

// depthOf is how deep lists nest in a value.
func depthOf(value ref.Val) int {
	depth := 0
	if list, isList := value.(traits.Lister); isList {
		for items := list.Iterator(); items.HasNext() == types.True; {
			depth = max(depth, 1+depthOf(items.Next()))
		}
	}
	return depth
}

// wideClass finds what makes a regular expression slow to compile: Unicode classes and ranges.
var wideClass = regexp.MustCompile(`\\[pP]|-(?:\\x\{|[^\x00-\x7f])`)

// search charges for compiling a regular expression, and for a pass over the text for each match.
func (m *meter) search(text, pattern string, all bool) {
	m.chargeProduct(len(pattern), 2)
	m.chargeProduct(len(wideClass.FindAllStringIndex(pattern, -1)), 20_000)
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return
	}
	states := statesOf(parsed)
	m.chargeProduct(states, 4)
	before := m.work
	m.chargeProduct(states, 1+len(text)/bytesPerUnit)
	if pass := m.work - before; all {
		if compiled, err := regexp.Compile(pattern); err == nil {
			m.chargeProduct(len(compiled.FindAllStringIndex(text, 1+(maxWork-m.work)/pass)), pass)
		}
	}
}

func statesOf(pattern *syntax.Regexp) int {
	states := 1
	if pattern.Op == syntax.OpLiteral {
		states = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		states += statesOf(part)
	}
	return states * max(1, pattern.Min, pattern.Max)
}

// uncharged functions take constant time, or do not evaluate all their operands.
var uncharged = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse, operators.OptSelect,
	"or", "orValue", "hasValue", "value", "optional.of", "optional.ofNonZeroValue", "first", "last", "dyn", "type",
}

// charges rewrites an expression so that values pass through a charge on their way into a call.
type charges struct {
	factory ast.ExprFactory
	nextID  int64
	byID    map[int64]func(*meter, ref.Val)
}

// metered changes the tree, and returns the option with which to make a program of it.
func metered(tree *ast.AST) cel.ProgramOption {
	c := &charges{factory: ast.NewExprFactory(), nextID: ast.MaxID(tree) + 1, byID: map[int64]func(*meter, ref.Val){}}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.CallKind:
			c.call(e)
		case ast.ComprehensionKind:
			c.loop(e)
		case ast.MapKind:
			c.keys(e)
		}
	}))
	return cel.CustomDecoratorV2(func(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
		if call, isCall := step.(interpreter.InterpretableCall); isCall && call.Function() == chargeFunction {
			return &chargeStep{id: call.ID(), value: call.Args()[0], charge: c.byID[call.ID()]}, nil
		}
		return step, nil
	})
}

func (c *charges) wrap(e ast.Expr, charge func(*meter, ref.Val)) ast.Expr {
	c.nextID++
	c.byID[c.nextID] = charge
	return c.factory.NewCall(c.nextID, chargeFunction, e)
}

func chargeKey(m *meter, key ref.Val) { m.read(key) }

func (c *charges) call(e ast.Expr) {
	id, call := e.ID(), e.AsCall()
	function, operands := call.FunctionName(), slices.Clone(operandsOf(call))
	switch {
	case slices.Contains(uncharged, function) || len(operands) == 0:
		return
	case function == operators.Index || function == operators.OptIndex:
		if operands[1].Kind() != ast.LiteralKind {
			operands[1] = c.wrap(operands[1], chargeKey)
		}
	default:
		// A macro adds to its result in place, with no need to read it.
		charged := operands
		if operands[0].AsIdent() == "@result" {
			charged = operands[1:]
		}
		for i, operand := range charged {
			charged[i] = c.wrap(operand, func(m *meter, value ref.Val) {
				if m.operands[id] = append(m.operands[id][:i], value); i == len(charged)-1 {
					m.call(function, m.operands[id])
				}
			})
		}
	}
	if call.IsMemberFunction() {
		e.SetKindCase(c.factory.NewMemberCall(id, function, operands[0], operands[1:]...))
	} else {
		e.SetKindCase(c.factory.NewCall(id, function, operands...))
	}
}

// loop charges each iteration for the length of the loop's body.
func (c *charges) loop(e ast.Expr) {
	loop, length := e.AsComprehension(), 0
	ast.PostOrderVisit(loop.LoopStep(), ast.NewExprVisitor(func(part ast.Expr) {
		literal, _ := textOf(part)
		length += 1 + len(literal+part.AsSelect().FieldName())/bytesPerUnit
	}))
	step := c.wrap(loop.LoopStep(), func(m *meter, _ ref.Val) {
		if m.iterations++; m.iterations >= maxIterations {
			stop("the limit is %d iterations", maxIterations)
		}
		m.charge(length / 4)
	})
	e.SetKindCase(c.factory.NewComprehensionTwoVar(e.ID(), loop.IterRange(), loop.IterVar(), loop.IterVar2(),
		loop.AccuVar(), loop.AccuInit(), loop.LoopCondition(), step, loop.Result()))
}

func (c *charges) keys(e ast.Expr) {
	entries := slices.Clone(e.AsMap().Entries())
	for i, each := range entries {
		entry := each.AsMapEntry()
		entries[i] = c.factory.NewMapEntry(each.ID(), c.wrap(entry.Key(), chargeKey), entry.Value(), entry.IsOptional())
	}
	e.SetKindCase(c.factory.NewMap(e.ID(), entries))
}

// chargeStep evaluates a value, and charges the evaluation's meter for it.
type chargeStep struct {
	id     int64
	value  interpreter.InterpretableV2
	charge func(*meter, ref.Val)
}

func (s *chargeStep) ID() int64 { return s.id }

func (s *chargeStep) Eval(names interpreter.Activation) ref.Val {
	return s.charged(names, s.value.Eval(names))
}

func (s *chargeStep) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	return s.charged(frame, s.value.Exec(frame))
}

func (s *chargeStep) charged(names interpreter.Activation, value ref.Val) ref.Val {
	found, _ := names.ResolveName(meterName)
	s.charge(found.(*meter), value)
	return value
}
