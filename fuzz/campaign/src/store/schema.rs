//! The tables, as each format has them.

pub const APPLICATION_ID: i32 = i32::from_be_bytes(*b"vchc");
pub const VERSION: i32 = 1 + MIGRATIONS.len() as i32;

/// Format 1.
pub const TABLES: &str = "
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE programs (
        seed INTEGER PRIMARY KEY,
        generator TEXT NOT NULL,
        verdict TEXT NOT NULL,
        detail TEXT NOT NULL,
        interpreted INTEGER NOT NULL,
        proof_abandoned INTEGER NOT NULL,
        passes TEXT NOT NULL,
        opcodes TEXT NOT NULL,
        generator_seconds REAL NOT NULL,
        gcc_seconds REAL NOT NULL,
        qemu_seconds REAL NOT NULL,
        vouch_seconds REAL NOT NULL,
        finding TEXT,
        program TEXT
    );";

/// What makes each format of the one before. Add one with any change to the tables, to the JSON in
/// them or to the names that it may hold.
pub const MIGRATIONS: [&str; 2] = ["ALTER TABLE programs ADD COLUMN audit TEXT;", RUNS_AND_BUGS];

/// The programs so far become those of one run, which has no date. Its key comes from its seeds, so that
/// two copies of a folder agree on it, and two shards do not.
const RUNS_AND_BUGS: &str = "
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY,
        night INTEGER NOT NULL,
        started INTEGER,
        ended INTEGER,
        ending TEXT NOT NULL,
        build TEXT NOT NULL,
        is_current INTEGER NOT NULL,
        shard TEXT NOT NULL DEFAULT '',
        first_seed INTEGER NOT NULL DEFAULT 0,
        folded_below INTEGER NOT NULL DEFAULT 0,
        folded TEXT NOT NULL DEFAULT '{}',
        lacks TEXT NOT NULL DEFAULT '[]',
        news TEXT NOT NULL DEFAULT '{}'
    );
    INSERT INTO runs (id, night, ending, build, is_current)
        SELECT -1 - total(seed * 31 + 17), 1, 'unrecorded',
            coalesce((SELECT value FROM settings WHERE name = 'build of vouch'), ''), 1
        FROM programs GROUP BY '';
    DELETE FROM settings WHERE name = 'build of vouch';

    ALTER TABLE programs RENAME TO old_programs;
    CREATE TABLE programs (
        seed INTEGER NOT NULL,
        generator TEXT NOT NULL,
        verdict TEXT NOT NULL,
        detail TEXT NOT NULL,
        interpreted INTEGER NOT NULL,
        proof_abandoned INTEGER NOT NULL,
        passes TEXT NOT NULL,
        opcodes TEXT NOT NULL,
        generator_seconds REAL NOT NULL,
        gcc_seconds REAL NOT NULL,
        qemu_seconds REAL NOT NULL,
        vouch_seconds REAL NOT NULL,
        finding TEXT,
        program TEXT,
        audit TEXT,
        run INTEGER NOT NULL REFERENCES runs,
        origin INTEGER NOT NULL,
        features TEXT NOT NULL,
        flags TEXT NOT NULL,
        rules TEXT NOT NULL,
        folder TEXT UNIQUE,
        is_folded INTEGER NOT NULL DEFAULT 0,
        bug INTEGER,
        membership TEXT,
        UNIQUE (seed, run)
    );
    INSERT INTO programs
        SELECT *, (SELECT id FROM runs), seed, '', '', '', iif(program IS NULL, NULL, generator || '-' || seed), 0, NULL, NULL
        FROM old_programs;
    DROP TABLE old_programs;
    CREATE INDEX unfolded ON programs (run) WHERE NOT is_folded;
    CREATE INDEX failures ON programs (bug, membership, run) WHERE finding IS NOT NULL;

    CREATE TABLE bugs (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        state TEXT NOT NULL,
        first_night INTEGER NOT NULL,
        since_night INTEGER NOT NULL,
        updated INTEGER NOT NULL,
        note TEXT,
        noted INTEGER NOT NULL,
        finding TEXT NOT NULL,
        is_ir INTEGER NOT NULL,
        original TEXT NOT NULL,
        reduced TEXT NOT NULL,
        reference_output TEXT,
        tested_output TEXT,
        versions TEXT NOT NULL
    );";
