// The version of these headers. Every other header of weft includes this one.
#pragma once

// NOLINTBEGIN(modernize-macro-to-enum): programs test these with #if

/// While this is 0, a new minor version may change behaviour or break a build. CHANGELOG.md gives each upgrade step.
#define WEFT_VERSION_MAJOR 0
/// Rises with each release that adds features.
#define WEFT_VERSION_MINOR 2
/// Rises with each release that only fixes faults or gains speed.
#define WEFT_VERSION_PATCH 0

// NOLINTEND(modernize-macro-to-enum)

/// The version as one number that rises with each release: 10203 for 1.2.3.
#define WEFT_VERSION (WEFT_VERSION_MAJOR * 10000 + WEFT_VERSION_MINOR * 100 + WEFT_VERSION_PATCH)
