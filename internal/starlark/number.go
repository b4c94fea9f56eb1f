package starlark

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/shopspring/decimal"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// maxDigits limits a script's numbers, which repeated squaring would otherwise grow without bound.
const maxDigits = 200

// number is an exact decimal in a script. It mixes with ints and floats, and a float counts as it is written: 0.1 is one tenth.
type number struct{ decimal.Decimal }

func (number) Type() string            { return "decimal" }
func (number) Freeze()                 {}
func (n number) Truth() starlark.Bool  { return starlark.Bool(!n.IsZero()) }
func (n number) Hash() (uint32, error) { return starlark.String(n.String()).Hash() }

// Cmp orders two numbers.
func (n number) Cmp(other starlark.Value, _ int) (int, error) {
	d, err := toDecimal(other)
	return n.Decimal.Cmp(d), err
}

// Unary gives -n and +n.
func (n number) Unary(op syntax.Token) (starlark.Value, error) {
	if op == syntax.MINUS {
		return number{n.Neg()}, nil
	}
	if op == syntax.PLUS {
		return n, nil
	}
	return nil, nil
}

// Binary gives +, -, * and /. Only a quotient is rounded, to 16 places.
func (n number) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if !isNumeric(other) {
		return nil, nil
	}
	x := n.Decimal
	y, err := toDecimal(other)
	if err != nil {
		return nil, err
	}
	if side == starlark.Right {
		x, y = y, x
	}
	switch {
	case op == syntax.PLUS:
		return checkDigitLimit(x.Add(y))
	case op == syntax.MINUS:
		return checkDigitLimit(x.Sub(y))
	case op == syntax.STAR:
		return checkDigitLimit(x.Mul(y))
	case op != syntax.SLASH:
		return nil, nil
	case y.IsZero():
		return nil, errors.New("division by zero")
	}
	return checkDigitLimit(x.Div(y))
}

func checkDigitLimit(d decimal.Decimal) (number, error) {
	if d.NumDigits() > maxDigits || d.Exponent() > maxDigits || d.Exponent() < -maxDigits {
		return number{}, fmt.Errorf("a number has over %d digits", maxDigits)
	}
	return number{d}, nil
}

func isNumeric(v starlark.Value) bool {
	switch v.(type) {
	case number, starlark.Int, starlark.Float:
		return true
	}
	return false
}

func toDecimal(v starlark.Value) (decimal.Decimal, error) {
	var d decimal.Decimal
	switch v := v.(type) {
	case number:
		return v.Decimal, nil
	case starlark.Int:
		d = decimal.NewFromBigInt(v.BigInt(), 0)
	case starlark.Float:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return d, fmt.Errorf("%s is not a finite number", v)
		}
		d = decimal.NewFromFloat(float64(v))
	case starlark.String:
		var err error
		if d, err = decimal.NewFromString(strings.TrimPrefix(string(v), "$")); err != nil {
			return d, fmt.Errorf("%s is not a number: write it like \"1.50\"", v)
		}
	default:
		return d, fmt.Errorf("got a %s, expected a number", v.Type())
	}
	n, err := checkDigitLimit(d)
	return n.Decimal, err
}

// optionalNumber unpacks an argument that may be left out.
type optionalNumber struct{ value *decimal.Decimal }

// Unpack implements starlark.Unpacker.
func (o *optionalNumber) Unpack(v starlark.Value) error {
	d, err := toDecimal(v)
	o.value = &d
	return err
}

func makeNumber(_ *starlark.Thread, b *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var amount optionalNumber
	if err := starlark.UnpackPositionalArgs(b.Name(), args, kwargs, 1, &amount); err != nil {
		return nil, err
	}
	return number{*amount.value}, nil
}

// promoteToDecimals converts the ints and floats in values to decimals if any value is a decimal.
// Starlark compares only values of one type, so usd(1) == 1 would otherwise be false.
func promoteToDecimals(values starlark.Tuple) (starlark.Tuple, error) {
	mixed := false
	for _, v := range values {
		if !isNumeric(v) {
			return values, nil
		}
		_, exact := v.(number)
		mixed = mixed || exact
	}
	if !mixed {
		return values, nil
	}
	exact := make(starlark.Tuple, len(values))
	for i, v := range values {
		d, err := toDecimal(v)
		if err != nil {
			return nil, err
		}
		exact[i] = number{d}
	}
	return exact, nil
}
