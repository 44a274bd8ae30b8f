// Every public header starts with this, and ends with restore_macros.hpp. Some headers of Windows and of C libraries
// make `min` and `max` macros, which would break weft and the standard headers that it includes.
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
