#pragma once

#include "db/database.hpp"

namespace sweepd {

int latest_schema_version();

/// Reads only. Throws for a database of a newer sweepd, or of another program.
void require_known_schema(Database& db, const Path& file);

/// Applies each missing migration in a transaction of its own.
void migrate(Database& db);

}  // namespace sweepd
