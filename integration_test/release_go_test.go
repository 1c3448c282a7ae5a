package integration

import (
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// observeGoNames reads the public packages of a source tree as the compiler sees them.
func observeGoNames(t *testing.T, f facts, source string) {
	list := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}} {{.Export}}", ".", "./canon", "./rules", "./caddymodule", "./caddycli")
	list.Dir = source
	exports := map[string]string{}
	for line := range strings.Lines(finish(t, list).stdout) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	for path := range exports {
		f.add("package %s", path)
		scope := must(compiled.Import(path)).Scope()
		for _, name := range scope.Names() {
			if object := scope.Lookup(name); object.Exported() {
				f.addGoObject(object)
			}
		}
	}
}

func (f facts) addGoObject(object types.Object) {
	name := object.Pkg().Name() + "." + object.Name()
	switch object := object.(type) {
	case *types.Const:
		f.add("const %s %s = %s", name, typeText(object.Type()), object.Val())
	case *types.Var:
		f.add("var %s %s", name, typeText(object.Type()))
	case *types.Func:
		f.add("func %s%s", name, signatureText(object.Signature()))
	case *types.TypeName:
		f.addGoType(name, object.Type())
	}
}

func (f facts) addGoType(name string, named types.Type) {
	if types.Comparable(named) {
		f.add("type %s is comparable", name)
	}
	for _, receiver := range []types.Type{named, types.NewPointer(named)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			if method.Obj().Exported() {
				f.add("method (%s).%s%s", typeText(receiver), method.Obj().Name(), signatureText(method.Type().(*types.Signature)))
			}
		}
	}
	structure, isStruct := named.Underlying().(*types.Struct)
	if !isStruct {
		f.add("type %s %s", name, typeText(named.Underlying()))
		return
	}
	f.add("type %s struct", name)
	for i := range structure.NumFields() {
		if field := structure.Field(i); field.Exported() {
			f.add("field %s.%s %s, embedded %v, tag %q", name, field.Name(), typeText(field.Type()), field.Embedded(), structure.Tag(i))
		}
	}
}

func typeText(of types.Type) string { return types.TypeString(of, (*types.Package).Name) }

// signatureText leaves out the names of parameters, which no caller depends on.
func signatureText(signature *types.Signature) string {
	tuple := func(variables *types.Tuple) string {
		var texts []string
		for variable := range variables.Variables() {
			texts = append(texts, typeText(variable.Type()))
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}
	text := tuple(signature.Params()) + " " + tuple(signature.Results())
	if signature.Variadic() {
		text += ", variadic"
	}
	return text
}
