/**
 * Creates the tables and the commit function, unless they are there. A database that has them
 * keeps them as they are, so a change to one needs a new name.
 */
export const CREATE_SCHEMA = `
do $setup$ begin
  if current_setting('server_encoding') not in ('UTF8', 'SQL_ASCII') then
    raise 'the database needs the encoding UTF8, not %', current_setting('server_encoding');
  end if;
  -- "if not exists" alone fails when two instances start at once.
  perform pg_advisory_xact_lock(hashtext('mcp_rows'), -1);
  if exists (select from pg_proc where proname = 'mcp_commit' and pg_function_is_visible(oid)) then
    return;
  end if;

  create table if not exists mcp_rows (
    key text collate "C" primary key,
    value bytea not null,
    version text not null,
    expires_at float8
  );
  create index if not exists mcp_rows_expiry on mcp_rows (expires_at) where expires_at is not null;
  create table if not exists mcp_receipts (
    id text collate "C" primary key,
    made_at timestamptz not null default now()
  );

  create function mcp_commit(
    receipt text, checked text[], versions text[], keys text[], bodies bytea[], expiries float8[]
  ) returns boolean language plpgsql as $commit$ begin
    -- At a stricter level, the checks would see the rows as they were before the locks were won.
    if current_setting('transaction_isolation') <> 'read committed' then
      raise 'default_transaction_isolation must be "read committed" for this role';
    end if;
    -- An absent key has no row to lock, so its hash is locked. The order rules out deadlock, and
    -- the mask keeps a large commit from filling the server's lock table.
    perform pg_advisory_xact_lock(hashtext('mcp_rows'), slot) from (
      select distinct hashtext(k) & 2047 as slot from unnest(checked || keys) k order by slot
    ) slots;

    -- A commit whose reply was lost is sent again, and must be neither repeated nor refused.
    if exists (select from mcp_receipts where id = receipt) then return true; end if;
    if exists (
      select from unnest(checked, versions) c (key, version)
      where c.version is distinct from (select r.version from mcp_rows r where r.key = c.key)
    ) then return false; end if;

    insert into mcp_receipts (id) values (receipt);
    for i in 1 .. cardinality(keys) loop
      if bodies[i] is null then
        delete from mcp_rows where key = keys[i];
      else
        insert into mcp_rows values (keys[i], bodies[i], receipt, expiries[i])
        on conflict (key) do update
        set value = excluded.value, version = excluded.version, expires_at = excluded.expires_at;
      end if;
    end loop;
    return true;
  end $commit$;
end $setup$`;
