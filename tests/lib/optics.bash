# module RECEIVED_MW RECEIVED_MW: `ethtool -m` of a module with two lanes in use and one unused.
module() {
	cat <<END
	Identifier                                : 0x11 (QSFP28)
	Vendor SN                                 : OPTIC42
	Power set                                 : On
	Module temperature                        : 44.10 degrees C / 111.38 degrees F
	Module voltage                            : 3.2900 V
	Laser tx bias current (Channel 1)         : 7.100 mA
	Laser tx bias current (Channel 2)         : 7.200 mA
	Laser tx bias current (Channel 3)         : 0.000 mA
	Transmit avg optical power (Channel 1)    : 0.9000 mW / -0.46 dBm
	Rcvr signal avg optical power(Channel 1)  : $1 mW / 0.00 dBm
	Rcvr signal avg optical power(Channel 2)  : $2 mW / 0.00 dBm
	Rcvr signal avg optical power(Channel 3)  : 0.0000 mW / -inf dBm
	Module temperature high alarm             : Off
	Laser bias current high alarm threshold   : 12.000 mA
	Laser bias current low alarm threshold    : 3.000 mA
	Laser output power high alarm threshold   : 0.0000 mW / -inf dBm
	Laser output power low alarm threshold    : 0.0000 mW / -inf dBm
	Module temperature high alarm threshold   : 78.00 degrees C / 172.40 degrees F
	Module temperature low alarm threshold    : -8.00 degrees C / 17.60 degrees F
	Laser rx power high alarm threshold       : 3.0000 mW / 4.77 dBm
	Laser rx power low alarm threshold        : 0.1000 mW / -10.00 dBm
	Laser rx power high warning threshold     : 2.5000 mW / 3.98 dBm
	Laser rx power low warning threshold      : 0.2000 mW / -6.99 dBm
END
}
