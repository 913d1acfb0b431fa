package actions

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// embedded is an expression in a text. Braces within its strings don't end it.
	embedded  = regexp.MustCompile(`(?s)\$\{\{((?:'[^']*(?:'|$)|[^'])*?)(?:\}\}|$)`)
	wordForm  = regexp.MustCompile(`^[\w-]+$`)
	tokenForm = regexp.MustCompile(`'(?:[^']|'')*'|[\w-]+|&&|\|\||[=!<>]=|\S`)
)

// unquoted gives the text of a token that is a string.
func unquoted(token string) (text string, ok bool) {
	if len(token) < 2 || token[0] != '\'' {
		return "", false
	}
	return strings.ReplaceAll(token[1:len(token)-1], "''", "'"), true
}

// An expression is the tree of one of GitHub's expressions. The zero value is one that Sluice doesn't understand.
type expression struct {
	form     form
	text     string // A literal's text, or in lower case a path such as "github.ref", an operator or a function.
	operands []expression
}

type form int

const (
	unknown form = iota
	literal
	reference
	operation
)

// mostTokens bounds the depth of a tree, and the work of evaluating it.
const mostTokens = 200

func parseExpression(source string) expression {
	p := parser{tokens: tokenForm.FindAllString(source, mostTokens+1)}
	if len(p.tokens) > mostTokens {
		return expression{}
	}
	if e := p.binary(0); !p.failed && len(p.tokens) == 0 {
		return e
	}
	return expression{}
}

type parser struct {
	tokens []string
	failed bool
}

// operators are in the order of how tightly they bind, the loosest first.
var operators = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}}

func (p *parser) binary(level int) expression {
	if level == len(operators) {
		return p.operand()
	}
	e := p.binary(level + 1)
	for len(p.tokens) > 0 && slices.Contains(operators[level], p.tokens[0]) {
		operator := p.next()
		e = expression{operation, operator, []expression{e, p.binary(level + 1)}}
	}
	return e
}

func (p *parser) operand() expression {
	first := p.next()
	if text, ok := unquoted(first); ok {
		return expression{form: literal, text: text}
	}
	switch {
	case first == "!":
		return expression{operation, first, []expression{p.operand()}}
	case first == "(":
		e := p.binary(0)
		p.expect(")")
		return e
	case !wordForm.MatchString(first):
		p.failed = true
		return expression{}
	case p.take("("):
		return expression{operation, strings.ToLower(first), p.arguments()}
	}
	for p.take(".") {
		first += "." + p.next()
	}
	return expression{form: reference, text: strings.ToLower(first)}
}

func (p *parser) arguments() (all []expression) {
	if p.take(")") {
		return nil
	}
	for more := true; more; more = p.take(",") {
		all = append(all, p.binary(0))
	}
	p.expect(")")
	return all
}

func (p *parser) next() (token string) {
	if len(p.tokens) > 0 {
		token, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return token
}

func (p *parser) take(token string) bool {
	return len(p.tokens) > 0 && p.tokens[0] == token && p.next() == token
}

func (p *parser) expect(token string) { p.failed = !p.take(token) || p.failed }
