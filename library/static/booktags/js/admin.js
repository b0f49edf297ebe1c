// The scripts of the admin's pages.
import "./once.js";
import "./tag-field.js";
import "./unsaved.js";
