// Command bindgen writes a file of abigen v2 bindings for each Solidity file in the working directory.
// Name.sol must define the contract Name, whose bindings go to name.gen.go.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ethereum/go-ethereum/accounts/abi/abigen"
)

// solcOutput is the part of solc's standard JSON output that the bindings need.
type solcOutput struct {
	Errors    []struct{ Severity, FormattedMessage string }
	Contracts map[string]map[string]struct {
		ABI json.RawMessage
		EVM struct{ Bytecode struct{ Object string } }
	}
}

func main() {
	if err := generateBindings(); err != nil {
		log.Fatal(err)
	}
}

func generateBindings() error {
	files, err := filepath.Glob("*.sol")
	if err != nil {
		return err
	}
	output, err := compileContracts(files)
	if err != nil {
		return err
	}
	for _, file := range files {
		name := strings.TrimSuffix(file, ".sol")
		contract, ok := output.Contracts[file][name]
		if !ok {
			return fmt.Errorf("%s defines no contract %s: name the file after its contract", file, name)
		}
		code, err := abigen.BindV2([]string{name}, []string{string(contract.ABI)}, []string{contract.EVM.Bytecode.Object}, "contracts", nil, nil)
		if err != nil {
			return fmt.Errorf("bind %s: %w", file, err)
		}
		if err := os.WriteFile(strings.ToLower(name)+".gen.go", []byte(code), 0o644); err != nil {
			return err
		}
	}
	return nil
}

func compileContracts(files []string) (solcOutput, error) {
	var output solcOutput
	solc := exec.Command("node", append([]string{"compile.js"}, files...)...)
	solc.Stderr = os.Stderr
	text, err := solc.Output()
	if err != nil {
		return output, fmt.Errorf("run solc, which needs Node.js and `npm ci`: %w", err)
	}
	if err := json.Unmarshal(text, &output); err != nil {
		return output, fmt.Errorf("parse solc output: %w", err)
	}
	for _, diagnostic := range output.Errors {
		if diagnostic.Severity == "error" {
			return output, fmt.Errorf("solc: %s", diagnostic.FormattedMessage)
		}
		log.Print(diagnostic.FormattedMessage)
	}
	return output, nil
}
