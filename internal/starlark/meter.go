package starlark

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark limits steps but not memory, and one step can double a string. So a script is rewritten
// to route its operators, calls and slices through functions that meter their allocations.
const (
	maxMemoryBytes  = 32 << 20
	bytesPerItem    = 16
	memoryBudgetKey = "allowance"

	// These names are not valid identifiers, so a script cannot shadow them.
	operateName = "<operate>"
	operandName = "<operand>"
	callName    = "<call>"
	resultName  = "<result>"
)

var errMemory = fmt.Errorf("the script has made over %d MB of values: look for one that keeps growing", maxMemoryBytes>>20)

// memoryBudget is the memory that one call of a script may still use.
type memoryBudget struct{ remainingBytes float64 }

func chargeMemory(thread *starlark.Thread, size float64) error {
	a, ok := thread.Local(memoryBudgetKey).(*memoryBudget)
	if !ok {
		return errors.New("the script runs with no memory budget")
	}
	a.remainingBytes -= size
	if a.remainingBytes < 0 {
		return errMemory
	}
	return nil
}

// instrumentFile rewrites a script in place.
func instrumentFile(file *syntax.File) {
	// Each node's children are replaced before they are visited. A replacement is a call that needs no further metering.
	metered := map[syntax.Expr]bool{}
	call := func(name string, at syntax.Position, args ...syntax.Expr) syntax.Expr {
		c := &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: args, Rparen: at}
		metered[c] = true
		return c
	}
	token := func(op syntax.Token, at syntax.Position) syntax.Expr {
		return &syntax.Literal{Token: syntax.INT, TokenPos: at, Value: int64(op)}
	}
	meter := func(e *syntax.Expr) {
		if metered[*e] {
			return
		}
		switch x := (*e).(type) {
		case *syntax.BinaryExpr:
			if x.Op != syntax.AND && x.Op != syntax.OR && x.Op != syntax.EQ && x.Op != syntax.IN && x.Op != syntax.NOT_IN {
				*e = call(operateName, x.OpPos, token(x.Op, x.OpPos), x.X, x.Y)
			}
		case *syntax.CallExpr:
			*e = call(callName, x.Lparen, append([]syntax.Expr{x.Fn}, x.Args...)...)
		case *syntax.SliceExpr:
			metered[x] = true
			*e = call(resultName, x.Lbrack, x)
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		if a, ok := node.(*syntax.AssignStmt); ok && a.Op != syntax.EQ {
			a.RHS = call(operandName, a.OpPos, token(a.Op-syntax.PLUS_EQ+syntax.PLUS, a.OpPos), buildSizeOperand(a.LHS), a.RHS)
		}
		for _, part := range listChildExpressions(node) {
			meter(part)
		}
		return true
	})
}

// buildSizeOperand returns an expression that evaluates an assignment's target again, to measure its size.
// A target that contains a call must not be evaluated twice, so a short string replaces it.
func buildSizeOperand(target syntax.Expr) syntax.Expr {
	result := target
	syntax.Walk(target, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			result = &syntax.Literal{Token: syntax.STRING, TokenPos: call.Lparen, Value: "constant"}
		}
		return true
	})
	return result
}

// listChildExpressions returns pointers to the node's child expressions.
func listChildExpressions(node syntax.Node) []*syntax.Expr {
	collectPointers := func(list []syntax.Expr, more ...*syntax.Expr) []*syntax.Expr {
		for i := range list {
			more = append(more, &list[i])
		}
		return more
	}
	switch n := node.(type) {
	case *syntax.ExprStmt:
		return collectPointers(nil, &n.X)
	case *syntax.AssignStmt:
		return collectPointers(nil, &n.RHS)
	case *syntax.IfStmt:
		return collectPointers(nil, &n.Cond)
	case *syntax.WhileStmt:
		return collectPointers(nil, &n.Cond)
	case *syntax.ForStmt:
		return collectPointers(nil, &n.X)
	case *syntax.ReturnStmt:
		return collectPointers(nil, &n.Result)
	case *syntax.BinaryExpr:
		return collectPointers(nil, &n.X, &n.Y)
	case *syntax.UnaryExpr:
		return collectPointers(nil, &n.X)
	case *syntax.ParenExpr:
		return collectPointers(nil, &n.X)
	case *syntax.CondExpr:
		return collectPointers(nil, &n.Cond, &n.True, &n.False)
	case *syntax.CallExpr:
		return collectPointers(n.Args, &n.Fn)
	case *syntax.DotExpr:
		return collectPointers(nil, &n.X)
	case *syntax.IndexExpr:
		return collectPointers(nil, &n.X, &n.Y)
	case *syntax.SliceExpr:
		return collectPointers(nil, &n.X, &n.Lo, &n.Hi, &n.Step)
	case *syntax.ListExpr:
		return collectPointers(n.List)
	case *syntax.TupleExpr:
		return collectPointers(n.List)
	case *syntax.DictEntry:
		return collectPointers(nil, &n.Key, &n.Value)
	case *syntax.Comprehension:
		return collectPointers(nil, &n.Body)
	case *syntax.ForClause:
		return collectPointers(nil, &n.X)
	case *syntax.IfClause:
		return collectPointers(nil, &n.Cond)
	case *syntax.LambdaExpr:
		return collectPointers(nil, &n.Body)
	}
	return nil
}

// estimateShallowSize returns the approximate bytes of v, excluding its elements' contents.
func estimateShallowSize(v starlark.Value) float64 {
	switch v := v.(type) {
	case starlark.String:
		return float64(len(v))
	case starlark.Bytes:
		return float64(len(v))
	case starlark.Int:
		if _, small := v.Int64(); !small {
			return float64(v.BigInt().BitLen()) // more than its bytes, since long numbers are slow too
		}
	}
	return float64(max(starlark.Len(v), 0)) * bytesPerItem
}

// estimateDeepSize returns the size of v including every reference to its elements. It stops counting at maxMemoryBytes.
func estimateDeepSize(v starlark.Value) float64 {
	total := 0.0
	for pending := []starlark.Value{v}; len(pending) > 0 && total <= maxMemoryBytes; {
		v, pending = pending[len(pending)-1], pending[:len(pending)-1]
		total += estimateShallowSize(v)
		if dict, ok := v.(*starlark.Dict); ok {
			for key, value := range dict.Entries() {
				pending = append(pending, key, value)
			}
		} else if items, ok := v.(starlark.Iterable); ok {
			pending = slices.AppendSeq(pending, starlark.Elements(items))
		}
	}
	return total
}

// estimateResultSize returns the size of x op y without evaluating it.
func estimateResultSize(op syntax.Token, x, y starlark.Value) float64 {
	if op == syntax.PERCENT && !isNumeric(x) {
		return estimateShallowSize(x) + estimateDeepSize(y)
	}
	if op == syntax.STAR && isNumeric(x) != isNumeric(y) {
		if isNumeric(x) {
			x, y = y, x
		}
		if times, ok := starlark.AsFloat(y); ok {
			return estimateShallowSize(x) * max(times, 0)
		}
	}
	return estimateShallowSize(x) + estimateShallowSize(y)
}

func decodeToken(v starlark.Value) syntax.Token {
	op, _ := starlark.AsInt32(v) // instrument wrote it
	return syntax.Token(op)
}

// applyOperator returns x op y.
func applyOperator(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	op := decodeToken(args[0])
	if op >= syntax.LT && op <= syntax.NEQ {
		sides, err := promoteToDecimals(args[1:])
		if err != nil {
			return nil, err
		}
		result, err := starlark.Compare(op, sides[0], sides[1])
		return starlark.Bool(result), err
	}
	if err := chargeMemory(thread, estimateResultSize(op, args[1], args[2])); err != nil {
		return nil, err
	}
	return starlark.Binary(op, args[1], args[2])
}

// meterOperand meters x op= y and returns y, for Starlark to apply.
func meterOperand(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	op, x, y := decodeToken(args[0]), args[1], args[2]
	if _, inPlace := x.(*starlark.List); inPlace && op == syntax.PLUS {
		return y, chargeMemory(thread, estimateShallowSize(y))
	}
	return y, chargeMemory(thread, estimateResultSize(op, x, y))
}

func meterResult(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return args[0], chargeMemory(thread, estimateShallowSize(args[0]))
}

// meterCall calls its first argument with the rest.
func meterCall(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	fn, args := args[0], args[1:]
	builtin, ok := fn.(*starlark.Builtin)
	if !ok {
		return starlark.Call(thread, fn, args, kwargs)
	}
	if err := chargeMemory(thread, estimateCallAllocation(builtin, args)); err != nil {
		return nil, err
	}
	if name := builtin.Name(); name == "min" || name == "max" {
		var err error
		if args, err = promoteToDecimals(args); err != nil {
			return nil, err
		}
	}
	result, err := starlark.Call(thread, fn, args, kwargs)
	if err != nil {
		return nil, err
	}
	return result, chargeMemory(thread, estimateShallowSize(result))
}

// estimateCallAllocation returns the bytes to charge before a call: in-place growth, or a result that could be too large to build.
func estimateCallAllocation(fn *starlark.Builtin, args starlark.Tuple) float64 {
	text, _ := fn.Receiver().(starlark.String)
	switch name := fn.Name(); {
	case len(args) == 0:
		return 0
	case name == "extend" || name == "update":
		return estimateShallowSize(args[0])
	case name == "str" || name == "repr" || name == "print" || name == "fail" || name == "format":
		return estimateDeepSize(args) * float64(max(strings.Count(string(text), "{"), 1))
	case name == "replace" && len(args) >= 2:
		old, _ := starlark.AsString(args[0])
		return float64(strings.Count(string(text), old)) * estimateShallowSize(args[1])
	case name == "join":
		total := 0.0
		if items, ok := args[0].(starlark.Iterable); ok {
			for item := range starlark.Elements(items) {
				total += estimateShallowSize(text) + estimateShallowSize(item)
			}
		}
		return total
	}
	return 0
}

// makeBoundedRange rejects a range longer than maxSteps, which list(range(n)) would build in one step.
func makeBoundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	r, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
	if err == nil && starlark.Len(r) > maxSteps {
		return nil, fmt.Errorf("a range of %d is over the %d steps that a script may take", starlark.Len(r), maxSteps)
	}
	return r, err
}
