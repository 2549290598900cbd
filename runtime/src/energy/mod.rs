//! Attributes the energy of a meter to calls. Pure maths: no clock and no device is read here.
