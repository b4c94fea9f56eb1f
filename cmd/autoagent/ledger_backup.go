package main

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"github.com/autoagent/autoagent/config"
	"github.com/autoagent/autoagent/internal/backup"
	"github.com/autoagent/autoagent/internal/format"
	"github.com/autoagent/autoagent/internal/ledger"
)

func init() {
	registerCommands("ledger", newLedgerBackupCommand, newLedgerRestoreCommand, newLedgerMoveCommand)
}

func newLedgerBackupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backup FILE",
		Short: "Write a consistent copy of the ledger, also while the service runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withLedger(cmd.Context(), func(_ *config.Config, l *ledger.Ledger) error {
				if err := backup.CopyTo(cmd.Context(), l, args[0]); errors.Is(err, fs.ErrExist) {
					return newUsageError("%s already exists, and a backup never overwrites: use a new file name", args[0])
				} else if err != nil {
					return fmt.Errorf("no backup was made: %w", err)
				}
				if inspection, err := l.Inspect(cmd.Context()); err != nil {
					return fmt.Errorf("wrote %s, but could not check the ledger, so keep your earlier backups: %w", args[0], err)
				} else if len(inspection.Faults) > 0 {
					return fmt.Errorf("wrote %s, but the ledger is inconsistent, so keep your earlier backups and run `autoagent audit`: %s", args[0], inspection.Faults[0])
				}
				return a.printResult(map[string]string{"file": args[0]}, "Wrote %s. `autoagent ledger restore` restores it.", args[0])
			})
		},
	}
}

func newLedgerRestoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Restore a backup with the agent paused, and keep the replaced ledger",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.loadOfflineConfig(nil)
			if err != nil {
				return err
			}
			r, err := backup.Restore(cmd.Context(), cfg, args[0])
			switch {
			case errors.Is(err, backup.ErrBadBackup):
				return newUsageError("%v", err)
			case err != nil:
				return err
			case a.json:
				return a.printJSON(r)
			}
			a.printf("Restored %s as %s.", args[0], r.Location)
			if !r.LastEntryAt.IsZero() {
				a.printf("It has no entries after %s.", r.LastEntryAt.In(cfg.Timezone).Format(time.DateTime))
			}
			if r.ReplacedPath != "" {
				a.printf("The ledger that it replaced is kept as %s.", r.ReplacedPath)
			}
			if r.CarriedUSD.IsPositive() {
				a.printf("That one had spent %s more today, which is booked as an adjustment.", format.USD(r.CarriedUSD))
			} else {
				a.printf("Book any later spending with `autoagent ledger adjust`.")
			}
			a.printf("The agent is paused: run `autoagent audit`, and then `autoagent resume`.")
			return nil
		},
	}
}

func newLedgerMoveCommand(a *app) *cobra.Command {
	var toSQLite bool
	cmd := &cobra.Command{
		Use:   "move [URL]",
		Short: "Move the ledger from SQLite to PostgreSQL, or back",
		Long: "move copies the ledger in dataDir to the database at URL, or with no URL to the\n" +
			"one that the settings name, and verifies the copy. The file is kept, and refuses\n" +
			"all use from then on. A URL on the command line shows in process lists, so give\n" +
			"one with a password by databaseFile, databaseEnv or AUTOAGENT_DATABASE.\n\n" +
			"With --to-sqlite it copies that database to dataDir, and the database refuses\nall use from then on.",
		Example: "  autoagent stop\n  autoagent config set databaseFile database.url\n  autoagent ledger move",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := map[string]string{}
			if len(args) > 0 {
				flags["database"] = args[0]
			}
			cfg, err := a.loadOfflineConfig(flags)
			if err != nil {
				return err
			} else if cfg.Database == "" {
				return newUsageError("name the database: give a postgres:// URL, or set database, databaseEnv or databaseFile")
			}
			move, sourceKind, nextStep := backup.MoveToPostgres, "file", "with that database in its settings"
			if toSQLite {
				move, sourceKind, nextStep = backup.MoveToSQLite, "database", "with no database in its settings"
			}
			moved, err := move(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			return a.printResult(moved, "Moved %s to %s.\n%d rows were copied and verified, and the %s refuses all use from now on.\n"+
				"Start the agent %s. Unfinished attempts: %d.", moved.From, moved.To, moved.Rows, sourceKind, nextStep, moved.Unfinished)
		},
	}
	cmd.Flags().BoolVar(&toSQLite, "to-sqlite", false, "move from the PostgreSQL database to a file in dataDir")
	return cmd
}
